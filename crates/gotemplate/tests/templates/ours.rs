//! Renders as Helm does, with an `include` and a `tpl`.

use std::time::SystemTime;

use bowline_gotemplate::{Engine, Error, Functions, Limits, MissingKey, Options, Param, Str, from_json};

/// What `.` is in every case.
pub(crate) const DATA: &str = include_str!("cases/data.json");

pub(crate) fn functions() -> Functions<'static> {
    let mut functions = Functions::new();
    functions.add("include", &[Param::String, Param::Any], |engine, args| {
        Ok(engine.render(args.string(0), &args[1])?.into())
    });
    functions.add("tpl", &[Param::String, Param::Any], |engine, args| {
        Ok(engine.render_text("tpl", args.string(0), &args[1])?.into())
    });
    functions
}

pub(crate) fn options() -> Options {
    Options { missing_key: MissingKey::Zero, limits: Limits::default(), now: SystemTime::now(), seed: [7; 32] }
}

pub(crate) fn render_with(options: Options, template: &str) -> Result<Str, Error> {
    let functions = functions();
    let mut engine = Engine::new(&functions, options);
    engine.parse("case.yaml", template)?;
    engine.render("case.yaml", &from_json(DATA.as_bytes()).unwrap())
}

pub(crate) fn render(template: &str) -> Result<Str, Error> {
    render_with(options(), template)
}
