//! A new App reads neither its objects nor kapp's record. What is there after all must be found before any write.

use bowline_testbed::WorldOptions;
use bowline_testbed::kinds::CONFIG_MAP;
use bowline_testbed::manifests::{config_map, with_metadata};

use super::*;
use crate::promises::support::{assert_gone, uid, value_of};
use crate::world_with;

/// Deploys Apps until one has made no read, which shows that the controller knows where kapp's records are.
fn warmed_up() -> World {
    let world = with_account(world_with(WorldOptions { proxy: true, ..WorldOptions::default() }));
    let reads_nothing = |index| {
        let name = format!("early-{index}");
        world.repo.write(&format!("{name}/all.yml"), config_map(&name, "red"));
        await_success(&world, &name, &create(&world, &name));
        let requests = world.proxy().take_requests().into_iter();
        let about_it = requests.filter(|it| it.path.contains(&format!("/configmaps/{name}")));
        // The object's dry run, the record, the object, and the record again.
        about_it.map(|it| it.method).take(4).eq(["PATCH"; 4])
    };
    assert!((0..5).any(reads_nothing), "every new App has read its object or its record");
    world
}

fn create(world: &World, name: &str) -> String {
    let commit = world.repo.commit("Add");
    declare(world, name, "");
    commit
}

fn writes_to(world: &World, name: &str) -> usize {
    let is_write = |it: &bowline_testbed::ApiRequest| it.is_write() && it.status < 300;
    world.proxy().requests().into_iter().filter(is_write).filter(|it| it.path.contains(name)).count()
}

#[test]
fn an_object_of_another_app_is_refused_and_nothing_is_written() {
    let world = warmed_up();
    world.apply(&with_metadata(&config_map("web-theirs", "red"), "labels: {kapp.k14s.io/app: '17'}"));
    world.repo.write("web/all.yml", config_map("web-ours", "blue") + &config_map("web-theirs", "blue"));
    create(&world, "web");

    world.wait(APP, "web", |app| app.text("/status/usefulErrorMessage").contains("belongs to another app"));
    assert_eq!((value_of(&world, "web-theirs"), writes_to(&world, "/configmaps/web")), ("red".into(), 0));
}

#[test]
fn an_ordinary_config_map_with_the_name_of_the_record_is_left_alone() {
    let world = warmed_up();
    world.apply(&config_map("web.app", "red"));
    let before = world.get(CONFIG_MAP, "web.app");
    world.repo.write("web/all.yml", config_map("settings", "blue"));
    await_success(&world, "web", &create(&world, "web"));

    assert_eq!(world.get(CONFIG_MAP, "web.app"), before);
    assert!(world.get(CONFIG_MAP, "web.app.apps.k14s.io").text("/data/spec").contains(r#""successful":true"#));
}

#[test]
fn a_record_under_any_of_its_names_is_taken_over_though_no_wanted_object_exists() {
    let world = warmed_up();
    for (index, suffix) in [".app", ".app.apps.k14s.io", "-ctrl"].into_iter().enumerate() {
        let (name, label) = (format!("web-{index}"), format!("170{index}"));
        let state = json!({"labelKey": "kapp.k14s.io/app", "labelValue": label, "usedGKs": [{"Group": "", "Kind": "ConfigMap"}]});
        let metadata = json!({"name": format!("{name}{suffix}"), "labels": {"kapp.k14s.io/is-app": ""}});
        let record =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"spec": state.to_string()}});
        world.apply(&record.to_string());
        world.repo.write(&format!("{name}/all.yml"), config_map(&format!("{name}-new"), "blue"));
        create(&world, &name);

        let new = world.wait(CONFIG_MAP, &format!("{name}-new"), |_| true);
        assert_eq!(new.label("kapp.k14s.io/app"), label, "{suffix}");
    }
}

#[test]
fn an_unlabelled_object_is_adopted() {
    let world = warmed_up();
    world.apply(&config_map("settings", "red"));
    let before = uid(&world, CONFIG_MAP, "settings");
    world.repo.write("web/all.yml", config_map("settings", "blue"));
    await_success(&world, "web", &create(&world, "web"));
    assert_eq!((uid(&world, CONFIG_MAP, "settings"), value_of(&world, "settings")), (before, "blue".into()));

    remove(&world, "web");
    assert_gone(&world, CONFIG_MAP, "web.app");
}
