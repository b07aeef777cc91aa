//! Measures of a fleet that has been rolled out.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bowline_testbed::kinds::{KUSTOMIZATION, SERVICE_ACCOUNT};
use bowline_testbed::{Expect, Fields, Wire, World};
use serde_json::{Value, json};

use super::Report;
use super::apps::{Dialect, VERSION};
use super::fleet::Fleet;
use super::gauges::{Requests, renders};

const REST: Duration = Duration::from_secs(30);
const QUIET: Duration = Duration::from_secs(2);
const DISTURBANCES: usize = 200;
const CHAIN: usize = 20;
const COMMITS: usize = 200;
const PATIENCE: Duration = Duration::from_secs(180);

/// Waits until the controller and the controller manager have both caught up.
fn until_quiet(fleet: &Fleet) -> Result<()> {
    let (began, mut before) = (Instant::now(), Requests::so_far(&fleet.world.cluster)?);
    loop {
        sleep(QUIET);
        let now = Requests::so_far(&fleet.world.cluster)?;
        if now.total() - before.total() < 10.0 {
            return Ok(());
        }
        ensure!(began.elapsed() < PATIENCE, "requests do not cease: {}", now.since(&before).breakdown(1.0));
        before = now;
    }
}

/// Waits until the application's ServiceAccount exists and is at this version.
fn until_at_version(world: &World, name: &str, version: usize) -> Result<()> {
    let path = world.cluster.path(SERVICE_ACCOUNT, &world.namespace, "");
    let sign = format!(r#""{VERSION}":"{version}""#);
    let (query, mut wire) = (format!("{path}?fieldSelector=metadata.name%3D{name}"), Wire::open(&world.cluster)?);
    // With an older etcd, a watch from no version gives up when the server's cache seems to be behind.
    let listed = wire.send("GET", &query, "")?;
    if listed.contains(&sign) {
        return Ok(());
    }
    let since = serde_json::from_str::<Value>(&listed)?.text("/metadata/resourceVersion").to_owned();
    let is_there = |event: &str| event.contains(&sign) && !event.starts_with(r#"{"type":"DELETED""#);
    wire.watch(&format!("{query}&watch=true&resourceVersion={since}"), |it| !is_there(it)).context(name.to_owned())
}

pub(super) fn rest(fleet: &Fleet, report: &mut Report) -> Result<()> {
    until_quiet(fleet)?;
    let (process, before) = (fleet.process()?, Requests::so_far(&fleet.world.cluster)?);
    let cpu = process.cpu()?;
    sleep(REST);
    let share = (process.cpu()? - cpu).div_duration_f64(REST);
    let requests = Requests::so_far(&fleet.world.cluster)?.since(&before);
    report.at_most("at rest, requests for objects", requests.about_objects(|_| true), 0.0, "");
    report.note(format_args!("in {REST:?}: {}", requests.breakdown(1.0)));
    report.at_most("at rest, CPU", share * 100.0, 1.0, "% of a core");
    Ok(())
}

pub(super) fn one_commit(fleet: &Fleet, report: &mut Report) -> Result<()> {
    let world = &fleet.world;
    let (mut slowest, mut most_renders, mut most_requests) = (Duration::ZERO, 0.0, 0.0);
    for name in [0, fleet.names.len() / 2, fleet.names.len() - 1].map(|index| &fleet.names[index]) {
        until_quiet(fleet)?;
        let commit = fleet.change(name, 1);
        let (rendered, before) = (renders(&world.controller)?, Requests::so_far(&world.cluster)?);
        let began = Instant::now();
        fleet.ask_for_fetch(name);
        until_at_version(world, name, 1)?;
        let applied = began.elapsed();
        slowest = slowest.max(applied);
        fleet.until_applied(&commit)?;
        until_quiet(fleet)?;
        report
            .note(format_args!("applied after {applied:.2?}, and all is quiet after {:.1?}", began.elapsed() - QUIET));
        most_renders = f64::max(most_renders, renders(&world.controller)? - rendered);
        // One of them is the list with which `until_at_version` begins.
        let requests = Requests::so_far(&world.cluster)?.since(&before).about_objects(|_| true) - 1.0;
        most_requests = f64::max(most_requests, requests);
    }
    report.at_most("one changed app, applied after the fetch is asked for", slowest.as_secs_f64(), 1.0, " s");
    report.at_most("one changed app, renders", most_renders, 1.0, "");
    // A read, a dry run and a write of the changed object. An upgrade or an App's sync looks at all four of its own.
    let own_requests = if fleet.dialect == Dialect::Kustomization { 3.0 } else { 12.0 };
    report.at_most("one changed app, requests for objects", most_requests, own_requests, "");
    report.at_most("one changed app, peak memory", fleet.process()?.peak_mib()?, 100.0, " MiB");
    Ok(())
}

pub(super) fn drift(fleet: &Fleet, report: &mut Report) -> Result<()> {
    until_quiet(fleet)?;
    let (world, mut times) = (&fleet.world, Vec::new());
    for (index, name) in fleet.names.iter().enumerate().take(DISTURBANCES) {
        let version = world.get(SERVICE_ACCOUNT, name).label(VERSION).parse()?;
        let began = Instant::now();
        match index % 2 {
            0 => drop(world.patch(SERVICE_ACCOUNT, name, json!({"metadata": {"labels": {VERSION: "by-hand"}}}))),
            _ => world.delete(SERVICE_ACCOUNT, name),
        }
        until_at_version(world, name, version)?;
        times.push(began.elapsed());
    }
    times.sort();
    report.at_most(
        "a hand edit or delete, 99th percentile",
        times[(times.len() * 99).div_ceil(100) - 1].as_secs_f64(),
        1.0,
        " s",
    );
    report.note(format_args!("the median of {}: {:.0?}", times.len(), times[times.len() / 2]));
    Ok(())
}

/// The same units are created one by one from here, and then as a chain, each from a source that is fetched already.
pub(super) fn chain(fleet: &Fleet, report: &mut Report) -> Result<()> {
    let world = &fleet.world;
    let names = |prefix: &str| (0..CHAIN).map(|index| format!("{prefix}-{index}")).collect::<Vec<_>>();
    let (singles, links) = (names("single"), names("link"));
    singles.iter().chain(&links).for_each(|name| fleet.dialect.write(&world.repo, name, 0));
    let commit = world.repo.commit("Add the links");
    fleet.ask_for_fetch(&singles[0]);
    fleet.until_applied(&commit)?;
    let create = |name: &str, after: Option<&String>| {
        let mut resource = fleet.dialect.resource(world, name);
        resource["spec"]["dependsOn"] = after.iter().map(|name| json!({"name": name})).collect();
        world.apply(&resource.to_string());
    };
    let until_ready = |name: &str| {
        let path = world.cluster.path(KUSTOMIZATION, &world.namespace, "");
        let watch = format!("{path}?watch=true&resourceVersion=0&fieldSelector=metadata.name%3D{name}");
        Wire::open(&world.cluster)?.watch(&watch, |event| !event.contains(fleet.dialect.sign_of_success()))
    };
    until_quiet(fleet)?;
    let began = Instant::now();
    for name in &singles {
        create(name, None);
        until_ready(name)?;
    }
    let alone = began.elapsed();

    links.windows(2).for_each(|pair| create(&pair[1], Some(&pair[0])));
    world.wait_for(KUSTOMIZATION, &links[CHAIN - 1], Expect::not_ready("DependencyNotReady"));
    until_quiet(fleet)?;
    let began = Instant::now();
    create(&links[0], None);
    until_ready(&links[CHAIN - 1])?;
    // The work is the same, so this leaves room for noise: about 15 ms a link, which is less than any timer here.
    report.at_most("a chain of 20", began.elapsed().div_duration_f64(alone), 1.2, "x the same units one by one");
    report.note(format_args!("{:.2?}", began.elapsed()));
    Ok(())
}

pub(super) fn restart(fleet: &Fleet, report: &mut Report) -> Result<()> {
    let (world, name) = (&fleet.world, &fleet.names[fleet.names.len() / 3]);
    until_quiet(fleet)?;
    world.controller.kill();
    let commit = fleet.change(name, 2);
    let (before, began) = (Requests::so_far(&world.cluster)?, Instant::now());
    world.controller.spawn();
    until_at_version(world, name, 2)?;
    report.at_most("a restart, a new commit applied after", began.elapsed().as_secs_f64(), 10.0, " s");
    fleet.until_applied(&commit)?;
    until_quiet(fleet)?;
    report.note(format_args!("every object is checked after {:.1?}", began.elapsed() - QUIET));
    let is_write = |verb: &str| !["GET", "LIST"].contains(&verb) && !verb.ends_with("(dry)");
    let writes = Requests::so_far(&world.cluster)?.since(&before).about_objects(is_write);
    report.at_most("a restart, writes besides that commit's one", writes - 1.0, 0.0, "");
    report.at_most("a restart, peak memory", fleet.process()?.peak_mib()?, 100.0, " MiB");
    Ok(())
}

/// The first tenth of the commits fills the caches and the histories, which are bounded.
pub(super) fn growth(fleet: &Fleet, report: &mut Report) -> Result<()> {
    let (world, process, mut early) = (&fleet.world, fleet.process()?, 0.0);
    for (index, name) in fleet.names.iter().cycle().take(COMMITS).enumerate() {
        let commit = fleet.change(name, index + 10);
        fleet.ask_for_fetch(name);
        until_at_version(world, name, index + 10)?;
        if [COMMITS / 10, COMMITS].contains(&(index + 1)) {
            fleet.until_applied(&commit)?;
            until_quiet(fleet)?;
        }
        if index + 1 == COMMITS / 10 {
            early = process.resident_mib()?;
        }
    }
    report.at_most("memory after 200 commits", process.resident_mib()? / early, 1.05, "x that after 20");
    report.at_most("peak memory through 200 commits", process.peak_mib()?, 100.0, " MiB");
    Ok(())
}
