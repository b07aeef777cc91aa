use std::cell::RefCell;
use std::rc::Rc;

use bowline_starlark::{Args, Globals, Hooks, HostValue, Limits, Program, Result, Source, Thread, Value};

use crate::run_on;

fn globals<const N: usize>(entries: [(&str, Value); N]) -> Globals {
    entries.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// A mapping with the one key `slot`.
struct Slot(RefCell<Value>);

impl HostValue for Slot {
    fn type_name(&self) -> &'static str {
        "slot"
    }

    fn attr(&self, name: &str) -> Result<Option<Value>> {
        self.get(&name.into())
    }

    fn iterate(&self) -> Result<Option<Box<dyn Iterator<Item = Value>>>> {
        Ok(Some(Box::new(std::iter::once("slot".into()))))
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok((key.expect_str()?.as_bytes() == b"slot").then(|| self.0.borrow().clone()))
    }

    fn set(&self, _: &Value, value: Value) -> Result<()> {
        self.0.replace(value);
        Ok(())
    }
}

#[test]
fn a_host_mapping_serves_wherever_a_dictionary_does() {
    let slot = Value::object(Slot(RefCell::new(Value::Int(1))));
    let text = "s['slot'] += 1\nresult = (s.slot, 'slot' in s, 1 in s, dict(s), dict(**s), '%(slot)d' % s, s == s)";
    let mut thread = Thread::new(Limits::default());
    let result = run_on(&mut thread, text, &globals([("s", slot.clone())])).unwrap()["result"].repr().unwrap();
    assert_eq!(result, r#"(2, True, False, {"slot": 2}, {"slot": 2}, "2", True)"#);
    assert_eq!(slot.downcast::<Slot>().unwrap().0.borrow().expect_int().unwrap(), 2);
}

#[test]
fn a_builtin_binds_keywords_calls_back_and_knows_its_caller() {
    let apply = Value::builtin("apply", |thread, args| {
        let ([function], [to]) = args.bind(["function"], ["to"])?;
        let line = Value::Int(thread.position().unwrap().line.into());
        thread.call(&function, Args::new(vec![to.unwrap_or(line)]))
    });
    let (mut thread, given) = (Thread::new(Limits::default()), globals([("apply", apply)]));
    run_on(&mut thread, "apply(print, to='a')\napply(function=lambda x: print(x, [x]))", &given).unwrap();
    assert_eq!(thread.take_printed(), ["a", "2 [2]"]);
    let error = run_on(&mut thread, "apply(str, too=1)", &given).unwrap_err();
    assert_eq!(error.message(), "unexpected keyword argument \"too\"");
}

#[test]
fn a_module_exports_its_own_public_globals_frozen() {
    let library = "_hidden = []\nitems = ({'a': []},)\ndef hide(): _hidden.append(1)";
    let run = |text: &str| {
        let program = Program::compile(&Source { text, ..Source::default() }).unwrap();
        let mut thread = Thread::new(Limits::default());
        let exported = thread.run(&program, &Globals::new(), &mut |thread, _| run_on(thread, library, &Globals::new()));
        exported.map(|globals| globals.into_keys().collect::<Vec<_>>()).map_err(|error| error.to_string())
    };
    assert_eq!(run("load('m', 'hide', all='items')\nown = all\n_private = 1").unwrap(), ["own"]);
    assert_eq!(run("load('m', 'items')\nitems[0]['a'].append(1)").unwrap_err(), "append: cannot append to frozen list");
    assert_eq!(run("load('m', 'hide')\nhide()").unwrap_err(), "append: cannot append to frozen list");
    assert_eq!(run("load('m', 'item')").unwrap_err(), "load: name item not found in module m (did you mean items?)");
}

#[test]
fn hooks_surround_the_functions_that_emit() {
    let log = Rc::new(RefCell::new(Vec::new()));
    let logged = |name: &'static str| {
        let log = log.clone();
        let body = move |_: &mut Thread, args: Args| {
            log.borrow_mut().push(format!("{name}{:?}", args.positional));
            Ok(name.into())
        };
        (name, Value::builtin(name, body))
    };
    let text = "def plain():\n def emits(x):\n  if x: return x\n  emit()\n end\n return [emits(0), emits(7)]\nend\n\
                result = plain()";
    let hooks = Some(Hooks { markers: &["emit"], enter: "enter", leave: "leave" });
    let source = Source { text, predeclared: &["emit", "enter", "leave"], hooks, ..Source::default() };
    let (mut thread, given) = (Thread::new(Limits::default()), globals(["emit", "enter", "leave"].map(logged)));
    let exported = thread.run(&Program::compile(&source).unwrap(), &given, &mut |_, _| Ok(Globals::new())).unwrap();
    assert_eq!(exported["result"].repr().unwrap(), r#"["leave", "leave"]"#);
    assert_eq!(*log.borrow(), ["enter[2]", "emit[]", "leave[]", "enter[2]", "leave[7]"]);
}

#[test]
fn generated_text_reports_the_lines_that_it_stands_for() {
    let source = |text| Source { file: "a.yml", text, lines: &[10, 20], ..Source::default() };
    assert_eq!(Program::compile(&source("x = 1\ny = z")).err().unwrap().frames()[0].line, 20);
    let program = Program::compile(&source("fail()\nx = 1")).unwrap();
    let error =
        Thread::new(Limits::default()).run(&program, &Globals::new(), &mut |_, _| Ok(Globals::new())).unwrap_err();
    assert_eq!((&*error.frames()[0].file, error.frames()[0].line), ("a.yml", 10));
}
