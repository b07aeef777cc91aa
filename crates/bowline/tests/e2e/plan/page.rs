//! `-o html`, in a real browser.

use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Browser, scratch_folder};

use super::{Fleet, maps, object};

#[test]
fn one_file_has_the_graph_and_the_diffs_and_nothing_from_the_repository_becomes_markup() {
    let (fleet, markup) = (Fleet::new(), "</script><!--<img src=x onerror=alert(1)>");
    let secret = |value| object("v1", "Secret", "login", &format!("stringData: {{password: {value}}}"));
    fleet.unit("base", "", &maps("base"));
    for name in (0..8).map(|index| format!("quiet-{index}")) {
        fleet.unit(&name, "", &maps(&name));
    }
    let web = |manifests: &[String]| fleet.unit("web", "dependsOn: [{name: base}]", &manifests.concat());
    web(&[deployment("web", "web:1"), config_map("note", "plain"), secret("hush-first"), maps("old")]).commit();
    web(&[deployment("web", "web:2"), config_map("note", markup), secret("hush-second")]);
    let html = fleet.run(&["-o", "html"]).success();
    assert!(!html.contains("hush-"));

    let (folder, browser) = (scratch_folder(), Browser::start());
    let file = folder.path().join("plan.html");
    std::fs::write(&file, html).unwrap();
    browser.open(&format!("file://{}", file.display()));
    browser.wait_for("h1", &["3 to update, 1 to delete"]);
    assert_eq!(browser.texts(".box strong"), ["flux-system", "flux-system", "base", "web", "8 × Kustomization"]);
    browser.click("button.box", "show them");
    browser.wait_for("a.box", &["quiet-7"]);
    assert_eq!(browser.run("return document.querySelectorAll('.canvas .dependency').length", &[]), 1);
    assert!(browser.texts(".change")[0].starts_with("delete ConfigMap/shop/old"));
    browser.click("a.box", "4 changes");
    browser.wait_for(":target .removed", &["image: web:1"]);
    browser.wait_for(":target .added", &[markup]);
    browser.wait_for(":target .change", &["Secret/shop/login", "*****"]);
    assert_eq!(browser.run("return performance.getEntriesByType('resource').length", &[]), 0);
    assert_eq!(browser.errors(), [""; 0]);
}
