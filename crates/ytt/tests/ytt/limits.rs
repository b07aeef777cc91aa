//! Input that would exhaust the stack or the memory, and input that is damaged.

use bowline_ytt::{File, Request, render};

use crate::assert_fails;

#[test]
fn runaway_templates_stop_at_a_limit() {
    let wrap = "#@ def wrap(inner):\n- #@ inner\n#@ end\n#@ x = 1\n#@ for _ in range(1000):\n#@ x = wrap(x)\n#@ end";
    let levels = (1..9).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)));
    let aliases = format!("a0: &a0 [x]\n{}", levels.collect::<String>());
    let caught = "#@ load('@ytt:assert', 'assert')\n#@ def f():\na: #@ f()\n#@ end\n#@ assert.try_to(f)";
    let counts =
        "#@ load('@ytt:overlay', 'overlay')\n#@ x = []\n#@ x.append(x)\n#@overlay/match by=overlay.all, expects=x\n---";
    for (text, expected) in [
        ("#@ x = []\n#@ x.append(x)\na: #@ x", "t.yml:3: a value contains itself"),
        (wrap, "t.yml:2: ... nested deeper than the limit of 200 levels"),
        (&"- ".repeat(1000), "t.yml:1: values are nested deeper than the limit of 200 levels"),
        (&aliases, "t.yml: ... than the limit of 4000000, aliases expanded"),
        (caught, "t.yml:3: ... calls"),
        (counts, "t.yml:5: calls or values are nested too deeply"),
        ("#@ __ytt_item(9)", "t.yml:1: names that start with __ytt_ are reserved"),
    ] {
        assert_fails(text, expected);
    }
}

#[test]
fn a_damaged_template_renders_or_fails_with_a_position() {
    const TEMPLATE: &str = "#@ load('@ytt:overlay', 'overlay')\n#@ load('@ytt:template', 'template')\n\
        #@ def f(x):\nk: &é #@ x\nl: [*é, {a: 'b'}]\n#@ end\n---\n#@yaml/text-templated-strings\ns: |\n  (@= 'é' -@)\n\
        m:\n  #@ if True:\n  _: #@ template.replace(f(1))\n  #@ else:\n  <<: {z: 1}\n  #@ end\nq:\n#@ for/end i in [1, 2]:\n- - #@ i\n\
        #@overlay/match by=overlay.all\n---\nq:\n#@overlay/match by=overlay.index(0)\n#@overlay/insert after=True\n- #@ f(2)\n";
    let request = |text: Vec<u8>| Request { files: vec![File::new("t.yml", text)], ..Request::default() };
    render(&request(TEMPLATE.into())).unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let mut lines: Vec<_> = TEMPLATE.split_inclusive('\n').collect();
        let (one, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
        lines.swap(one, other);
        let mut text = lines.concat().into_bytes();
        let at = random.usize(..text.len());
        text.splice(at..at + random.usize(..2), random.choice(*b" \n\r-#:[]|&'").filter(|_| random.bool()));
        if let Err(error) = render(&request(text.clone())) {
            assert!(error.position.is_some(), "{error}\n{}", String::from_utf8_lossy(&text));
        }
    }
}
