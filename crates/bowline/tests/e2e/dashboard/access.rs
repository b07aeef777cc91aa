//! Who may read and act: the holder of the token, from the dashboard's own pages, with the kubeconfig's rights.

use bowline_testbed::kinds::KUSTOMIZATION;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Dashboard, Fields, Inbox, Output, World, http_send};
use serde_json::json;

use super::Page;
use super::decisions::{assert_kept, deploy_claims, remove_and_hold};
use crate::tenants::await_right;
use crate::world;

fn world_with_a_unit() -> World {
    let world = world();
    world.repo.write("all.yaml", config_map("settings", "red"));
    world.deploy("app", "");
    world
}

/// The body of a call that suspends the unit, or another that once had its name.
fn suspension(world: &World, uid: &str) -> String {
    let group = "kustomize.toolkit.fluxcd.io";
    let id = json!({"group": group, "kind": "Kustomization", "namespace": world.namespace, "name": "app"});
    json!({"call": "act", "action": {"verb": "suspend", "subject": {"id": id, "uid": uid}}}).to_string()
}

fn is_suspended(world: &World) -> bool {
    world.get(KUSTOMIZATION, "app")["spec"]["suspend"] == true
}

#[test]
fn a_call_needs_the_token_a_loopback_host_and_its_own_origin() {
    let world = world_with_a_unit();
    let start = || Dashboard::start(world.command().args(["-n", &world.namespace]));
    let (dashboard, other) = (start(), start());
    let (origin, bearer) = (dashboard.origin(), format!("Bearer {}", dashboard.token()));
    let post = |route: &str, headers: &[(&str, &str)], body: &str| {
        let headers = [&[("Content-Type", "application/json")], headers].concat();
        let (status, answer) = http_send("POST", &format!("{origin}/internal/{route}"), &headers, body.into()).unwrap();
        (status, String::from_utf8(answer).unwrap())
    };
    let (token, suspend) = (("Authorization", &*bearer), suspension(&world, world.get(KUSTOMIZATION, "app").uid()));
    for (headers, status) in [
        (vec![], 401),
        (vec![("Authorization", "Bearer ")], 401),
        (vec![("Authorization", &*format!("Bearer {}", other.token()))], 401),
        (vec![token, ("Host", "rebound.example")], 403),
        (vec![token, ("Host", "127.0.0.1.rebound.example")], 403),
        (vec![token, ("Origin", other.origin())], 403),
        (vec![token, ("Origin", "null")], 403),
    ] {
        for route in ["overview", "call"] {
            assert_eq!(post(route, &headers, &suspend).0, status, "{route} with {headers:?}");
        }
    }
    assert_eq!(post("call", &[token], r#"{"call": "exec"}"#).0, 422);
    let (_, answer) = post("call", &[token], &suspension(&world, "an-earlier-one"));
    assert!(answer.contains("has been deleted since it was shown"), "{answer}");
    assert!(!is_suspended(&world));

    assert_eq!(post("call", &[token, ("Origin", origin)], &suspend).0, 200);
    assert!(is_suspended(&world));

    let taken = origin.rsplit(':').next().unwrap();
    let refusal = Output::of(world.command().args(["ui", "--port", taken])).failure(1);
    assert!(refusal.contains(&format!("cannot listen on 127.0.0.1:{taken}")), "{refusal}");
}

#[test]
fn a_page_of_another_origin_cannot_read_or_act_even_with_the_token() {
    let world = world_with_a_unit();
    let page = Page::prepare(&world, world.cluster.kubeconfig());
    let (origin, token) = (page.dashboard.origin(), page.dashboard.token());
    page.browser.open(origin);
    page.wait_for(".empty", &["Open the address that bowline ui printed"]);
    page.browser.open(&page.dashboard.url);
    page.wait_for("tr[data-name=app]", &["Ready"]);
    assert!(!page.run("return location.href", &[]).text("").contains(token));

    // The policy also keeps the dashboard's own page from making markup, and from calling out.
    let elsewhere = Inbox::start(&[]);
    let markup = "try { document.body.innerHTML = '<b></b>' } catch (error) { return error.name }";
    assert_eq!(page.run(markup, &[]), "TypeError");
    page.run("return fetch(arguments[0], {mode: 'no-cors'}).then(() => 0, () => 0)", &[&elsewhere.url()]);
    assert!(elsewhere.letters().is_empty());

    page.browser.open(&elsewhere.url());
    let call = "const [origin, token, body, mode] = arguments;
        const headers = {authorization: `Bearer ${token}`, 'content-type': 'application/json'};
        return fetch(`${origin}/internal/call`, {method: 'POST', headers, body, mode})
            .then((answer) => answer.text(), () => '')";
    let suspend = suspension(&world, world.get(KUSTOMIZATION, "app").uid());
    for mode in ["cors", "no-cors"] {
        assert_eq!(page.run(call, &[origin, token, &suspend, mode]), "");
    }
    assert!(!is_suspended(&world));

    let frame = "const frame = Object.assign(document.createElement('iframe'), {src: arguments[0]});
        return new Promise((loaded) => { frame.onload = () => loaded(); document.body.append(frame) })";
    page.run(frame, &[&page.dashboard.url]);
    let errors = page.errors();
    assert!(errors.iter().any(|error| error.contains("frame-ancestors")), "{errors:#?}");

    page.browser.open(origin);
    page.run(call, &[origin, token, &suspend, "cors"]);
    assert!(is_suspended(&world), "the same call works from the dashboard's own page");
}

#[test]
fn the_clusters_roles_decide_what_is_seen_and_done() {
    let world = world();
    deploy_claims(&world, &["data"]);
    remove_and_hold(&world, "data");
    let open_as = |name: &str, resources: &[&str]| {
        let account = world.cluster.service_account(&world.namespace, name);
        let (granted, subject) = (resources.join(","), format!("--serviceaccount={}:{name}", world.namespace));
        world.kubectl(&["create", "role", name, "--verb=get,list,watch", "--resource", &granted]).success();
        world.kubectl(&["create", "rolebinding", name, "--role", name, &subject]).success();
        await_right(&world.cluster, &world.namespace, name, resources[0], "yes");
        (Page::open_as(&world, account.kubeconfig()), account)
    };

    let (page, _account) = open_as("stranger", &["pods"]);
    page.wait_for(".empty", &["Nothing that you may see"]);
    page.wait_for(".notice", &["Forbidden:", "Kustomization", "ledgers"]);
    page.go_to("Needs a decision");
    page.wait_for(".empty", &["Nothing in what can be seen"]);
    drop(page);

    let (page, _account) = open_as("reader", &["kustomizations", "secrets"]);
    page.wait_for(".cluster", &[":reader"]);
    page.show(KUSTOMIZATION, "app", "objects");
    page.wait_for("tr[data-name=settings]", &["Forbidden"]);
    page.activate("button", "Suspend");
    page.wait_for_refusal(&["forbidden", "patch"]);
    page.activate("button", "Approve");
    page.confirm("Delete 1 object");
    page.wait_for_refusal(&["forbidden", "secrets"]);
    assert!(!is_suspended(&world));
    assert_kept(&world, &["data"]);
}
