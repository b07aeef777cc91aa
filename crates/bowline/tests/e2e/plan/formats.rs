//! Text and Markdown.

use bowline_testbed::manifests::{config_map, deployment};

use super::{Fleet, maps, object};

fn changed_fleet() -> Fleet {
    let fleet = Fleet::new();
    let secret = |value| object("v1", "Secret", "login", &format!("stringData: {{password: {value}}}"));
    let before = [deployment("web", "web:1"), config_map("file", "a\nb\nc\n"), secret("first"), maps("old")];
    fleet.unit("web", "", &before.concat()).commit();
    fleet.unit("web", "", &[deployment("web", "web:2"), config_map("file", "a\nB\nc\n"), secret("second")].concat());
    fleet
}

#[test]
fn text_shows_each_field() {
    let expected = "\
Kustomization/flux-system/web
  ~ update  ConfigMap/shop/file  apps/web/all.yaml:18
      .data.value:
        a
    -   b
    +   B
        c
  ~ update  Secret/shop/login  apps/web/all.yaml:25
      .data.password: ***** -> *****
  ~ update  Deployment/shop/web  apps/web/all.yaml:1
      .spec.template.spec.containers[name=main].image: web:1 -> web:2
  - delete  ConfigMap/shop/old  apps/web/all.yaml:30

Rendered 2 of 2 Kustomizations.
Plan against HEAD: 3 to update, 1 to delete.
";
    assert_eq!(changed_fleet().run(&[]).success(), expected);
}

#[test]
fn markdown_puts_deletions_first() {
    let comment = changed_fleet().run(&["-o", "markdown"]).success();
    let expected = "\
### Bowline plan for `clusters/prod` against `HEAD`

**3 to update, 1 to delete.** Rendered 2 of 2 Kustomizations.

#### Leaves the cluster, or Git

- **delete** `ConfigMap/shop/old` in `apps/web/all.yaml:30`, of `Kustomization/flux-system/web`

#### `Kustomization/flux-system/web`

- **update** `ConfigMap/shop/file` in `apps/web/all.yaml:18`
  ```diff
    .data.value:
      a
  -   b
";
    assert!(comment.starts_with(expected), "{comment}");
}

#[test]
fn nothing_from_the_repository_becomes_markup_or_an_escape_sequence() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &config_map("file", "a\n")).commit();
    let hostile = "data: {value: \"```\\n</details>\\r# @all \\e[2J\\n\"}";
    fleet.unit("web", "", &(object("v1", "ConfigMap", "file", hostile) + &object("v1", "ConfigMap", "a`<b>", "")));
    let comment = fleet.run(&["-o", "markdown"]).success();
    assert!(comment.contains("`` ConfigMap/shop/a`<b> ``") && comment.contains("  ````diff\n"), "{comment}");
    assert!(
        [comment, fleet.run(&[]).success()]
            .iter()
            .all(|text| !text.contains(['\r', '\u{1b}']) && text.contains("\\u{1b}[2J"))
    );
}

#[test]
fn many_unknown_releases_do_not_crowd_out_what_may_be_deleted() {
    let fleet = Fleet::new();
    fleet.unit("web", "", &maps("web zebra")).commit().unit("web", "", &maps("web"));
    let release = |index| super::release(&format!("r{index}"), "chartRef: {kind: OCIRepository, name: by-hand}");
    let comment = fleet.declare("many", &String::from_iter((0..300).map(release))).run(&["-o", "markdown"]).success();
    assert!(comment.len() <= 60_000 && comment.contains("items left out"));
    assert!(comment.contains("**unknown** `ConfigMap/shop/zebra`"));
}

#[test]
fn a_long_comment_is_cut_and_keeps_its_deletions() {
    let fleet = Fleet::new();
    let many =
        |text: &str| String::from_iter((0..100).map(|index| config_map(&format!("map-{index}"), &text.repeat(20))));
    fleet.unit("web", "", &(many("the line as it was, ünchanged\n") + &maps("zebra"))).commit();
    let comment = fleet.unit("web", "", &many("the line as it is now, chänged\n")).run(&["-o", "markdown"]).success();
    assert!((50_000..=60_000).contains(&comment.len()), "{}", comment.len());
    assert!(comment.contains("**delete** `ConfigMap/shop/zebra`") && comment.contains("items left out"));
    assert_eq!(comment.matches("```diff").count() * 2, comment.matches("```").count());
}
