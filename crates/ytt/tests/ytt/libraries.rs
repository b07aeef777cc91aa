//! Modules and private libraries.

use bowline_ytt::{Values, ValuesSource};

use crate::{assert_fails, assert_output, assert_renders, project};

const LOADS: &str = "#@ load('@ytt:library', 'library')\n#@ load('@ytt:template', 'template')";
const APP: &str = "
== _ytt_lib/app/schema.yml
#@data/values-schema
---
#@schema/validation min_len=1
name: app
ports: [0]
== _ytt_lib/app/app.yml
#@ load('@ytt:data', 'data')
--- #@ data.values
== _ytt_lib/app/names.star
load('@ytt:data', 'data')
def full(suffix):
  return data.values.name + '-' + suffix
end
";

#[test]
fn modules_are_found_from_the_loading_file() {
    assert_renders(
        "
== top.star
load('@ytt:data', 'data')
where = 'top ' + data.values.env
== values.yml
#@data/values
---
env: prod
== sub/labels.lib.yml
#@ load('/top.star', 'where')
#@ def labels():
where: #@ where
#@ end
== sub/note.md
text
== sub/app.yml
#@ load('@ytt:data', 'data')
#@ load('labels.lib.yml', 'labels')
#@ load('@tools:deep/tool.star', 'tool')
labels: #@ labels()
tool: #@ tool
note: #@ data.read('note.md').strip()
files: #@ ' '.join(data.list())
== sub/_ytt_lib/tools/base.star
base = 40
== sub/_ytt_lib/tools/deep/tool.star
load('/base.star', 'base')
tool = base + 2
",
        "labels:\n  where: top prod\ntool: 42\nnote: text\nfiles: labels.lib.yml note.md app.yml\n",
    );
}

#[test]
fn a_load_that_cannot_work_says_why() {
    for (module, expected) in [
        ("gone.star", "t.yml:1: cannot load gone.star: there is no file gone.star"),
        ("../m.star", "t.yml:1: cannot load ../m.star: a path cannot have .. in it"),
        ("t.yml", "t.yml:1: cannot load t.yml, as it does not end in .star"),
        ("_ytt_lib/app/names.star", "t.yml:1: ... _ytt_lib is private"),
        ("@other:m.star", "t.yml:1: cannot find the library other"),
        ("@ytt:nothing", "t.yml:1: there is no module @ytt:nothing"),
        ("m.star", "m.star:1: m.star loads itself"),
    ] {
        assert_fails(&format!("#@ load('{module}', 'x')\n== m.star\nload('m.star', 'x'){APP}"), expected);
    }
}

#[test]
fn each_instance_of_a_library_has_its_own_values() {
    assert_renders(
        &format!(
            "{LOADS}
#@ web = library.get('app').with_data_values({{'name': 'web', 'ports': [80]}})
--- #@ template.replace(web.with_data_values({{'ports': [443]}}).eval())
--- #@ template.replace(web.with_data_values({{'ports': [443]}}, plain=True).eval())
---
default: #@ library.get('app').data_values().name
exported: #@ web.export('full')('svc'){APP}"
        ),
        "name: web\nports:\n- 80\n- 443\n---\nname: web\nports:\n- 443\n---\ndefault: app\nexported: web-svc\n",
    );
    assert_fails(
        &format!("{LOADS}\n#@ app = library.get('app').with_data_values({{'name': ''}})\n#@ app.eval(){APP}"),
        "t.yml:3: library.eval: the data value name must be: length >= 1 (_ytt_lib/app/schema.yml:3)",
    );
}

#[test]
fn values_and_schemas_reach_a_library_by_reference() {
    let mut request = project(&format!(
        "{LOADS}
--- #@ template.replace(library.get('app', alias='one').with_data_values({{'ports': [2]}}).eval())
--- #@ template.replace(library.get('outer').eval())
== values.yml
#@library/ref '@~one'
#@data/values after_library_module=True
---
ports: [3]
#@library/ref '@app'
#@data/values
---
ports: [1]
== schema.yml
#@library/ref '@app~one'
#@data/values-schema
---
#@overlay/match missing_ok=True
extra: true
== _ytt_lib/outer/outer.yml
{LOADS}
--- #@ template.replace(library.get('inner').eval())
== _ytt_lib/outer/_ytt_lib/inner/inner.yml
#@ load('@ytt:data', 'data')
inner: #@ data.values.given{APP}"
    ));
    let source = ValuesSource::Text { key: vec!["given".into()], value: "deep".into() };
    request.values.push(Values { library: Some("@outer@inner".into()), source });
    assert_output(&request, "name: app\nports:\n- 1\n- 2\n- 3\nextra: true\n---\ninner: deep\n");

    assert_fails(
        &format!("#@library/ref '@ap'\n#@data/values\n---\nname: x{APP}"),
        "t.yml:3: these data values are for the library @ap, which no template evaluates",
    );
}

#[test]
fn overlays_stay_inside_their_library_and_reach_its_output() {
    let label = |name| {
        format!(
            "#@ load('@ytt:overlay', 'overlay')\n#@overlay/match by=overlay.all, expects='1+'\n---\n\
             #@overlay/match missing_ok=True\n{name}: true"
        )
    };
    assert_renders(
        &format!(
            "{LOADS}\nown: 1\n--- #@ template.replace(library.get('app').eval())\n== o.yml\n{}\n== _ytt_lib/app/o.yml\n{}{APP}",
            label("outer"),
            label("inner")
        ),
        "own: 1\nouter: true\n---\nname: app\nports: []\ninner: true\nouter: true\n",
    );
}
