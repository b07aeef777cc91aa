//! The overview and the graph.

use bowline_testbed::kinds::{GIT_REPOSITORY, KUSTOMIZATION};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Browser, Expect, World, eventually_eq};

use super::Page;
use crate::world;

const NAMES: &str = ".resources .name";

/// `web` waits for `database`, which waits for `storage`, which does not build. `about` is ready.
fn world_with_a_blocked_chain() -> World {
    let world = world();
    for name in ["about", "database", "web"] {
        world.repo.write(&format!("{name}/all.yaml"), config_map(name, "red"));
    }
    world.repo.write("storage/all.yaml", "kind: ConfigMap\ndata: [\n");
    world.deploy("about", "path: ./about");
    world.kustomization("storage", "path: ./storage");
    world.wait_for(KUSTOMIZATION, "storage", Expect::not_ready("BuildFailed"));
    for (name, dependency) in [("database", "storage"), ("web", "database")] {
        world.kustomization(name, &format!("{{path: ./{name}, dependsOn: [{{name: {dependency}}}]}}"));
        world.wait_for(KUSTOMIZATION, name, Expect::not_ready("DependencyNotReady"));
    }
    world
}

#[test]
fn the_root_cause_comes_first_and_the_pages_follow_its_repair() {
    let world = world_with_a_blocked_chain();
    let page = Page::open(&world);
    page.wait_for_all(NAMES, &["storage", "database", "web", "about", "repo"]);
    page.wait_for("tr[data-name=storage]", &["Failed", "Root cause · holds up 2", "storage/all.yaml:"]);
    page.wait_for("tr[data-name=about]", &["Ready", &format!("main@sha1:{}", &world.repo.head()[..8])]);
    page.wait_for_all("h1", &["3 problems"]);

    page.go_to("Graph");
    page.wait_for_all(".box.flagged strong", &["storage"]);
    page.wait_for_all(".box.warning strong", &["database", "web"]);
    let marked = "return document.querySelectorAll('.canvas .awaited').length";
    eventually_eq("the number of marked lines", 2, || page.run(marked, &[]));
    page.activate("a.box", "web");
    page.wait_for(".notice", &["Root cause: Kustomization/", "/storage", "storage/all.yaml:"]);

    page.go_to("Overview");
    world.repo.write("storage/all.yaml", config_map("storage", "red"));
    world.roll_out("web");
    page.wait_for_all("h1", &["Everything is ready"]);
    world.delete(KUSTOMIZATION, "about");
    page.wait_for_all(NAMES, &["database", "storage", "web", "repo"]);

    world.delete(GIT_REPOSITORY, World::SOURCE);
    world.poke(KUSTOMIZATION, "storage");
    page.go_to("Graph");
    page.wait_for(".box.flagged", &["repo", "Missing", "Root cause"]);
    page.assert_no_errors();
}

#[test]
fn the_keyboard_searches_opens_and_turns_the_pages() {
    let world = world_with_a_blocked_chain();
    let page = Page::open(&world);
    let await_focus = |text: &str| page.wait_for(":focus", &[text]);
    page.wait_for_all(NAMES, &["storage", "database", "web", "about", "repo"]);

    "/blocked".chars().for_each(|key| page.press(key));
    page.wait_for_all(NAMES, &["database", "web"]);
    page.press(Browser::ENTER);
    await_focus("database");
    page.press('j');
    await_focus("web");
    page.press(Browser::ENTER);
    page.wait_for("h1", &["web", "Blocked"]);
    page.press(']');
    page.wait_for_all(".tabs [aria-current]", &["Graph"]);
    page.wait_for_all(".box[aria-current] strong", &["web"]);

    page.press('?');
    page.wait_for("dialog[open]", &["Next and previous row"]);
    page.press(Browser::ESCAPE);
    page.wait_for_all("dialog", &[]);
    page.press('3');
    page.wait_for(".empty", &["Nothing needs a decision"]);
    page.press('1');
    page.type_into("#search", "", " nowhere");
    page.activate(".empty button", "Clear the search");
    page.wait_for("tr[data-name=about]", &["Ready"]);

    let lightness = "return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] > 127 ? 'light' : 'dark'";
    for scheme in ["light", "dark"] {
        page.prefer(scheme);
        eventually_eq("the page", scheme, || page.run(lightness, &[]));
    }
    page.activate("#theme", "");
    eventually_eq("the page", "light", || page.run(lightness, &[]));
    page.assert_no_errors();
}
