//! The pages' files, which are part of the binary and are served as they were written.

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../assets/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "actions.js",
    "activity.js",
    "app.js",
    "base.css",
    "changes.js",
    "confirm.js",
    "dashboard.css",
    "decisions.js",
    "dom.js",
    "feed.js",
    "fleet.js",
    "graph-page.js",
    "graph.css",
    "graph.js",
    "icon.svg",
    "index.html",
    "keys.js",
    "layout.js",
    "lines.js",
    "notices.js",
    "objects.js",
    "overview.js",
    "plan.js",
    "route.js",
    "search.js",
    "shell.js",
    "tabs.js",
    "unit.js",
    "widgets.js",
];

pub(crate) fn find(name: &str) -> Option<&'static str> {
    FILES.iter().find(|(known, _)| *known == name).map(|(_, content)| *content)
}

pub(crate) fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    }
}
