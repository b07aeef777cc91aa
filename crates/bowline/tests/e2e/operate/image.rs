//! The image's root file system, run as the installed Deployment would run it.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use bowline_testbed::kinds::{CONFIG_MAP, POD};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{
    Cluster, Fields, Output, Port, Process, Tool, WorldOptions, build_image, eventually, http_get, scratch_folder, tool,
};
use flate2::Compression;
use serde_json::Value;

use crate::{binary, world_with};

const ACCOUNT_FOLDER: &str = "var/run/secrets/kubernetes.io/serviceaccount";

/// Has the real `crane` flatten the image into `root`, and returns the image's configuration.
fn unpack(root: &Path) -> Value {
    let image = root.with_file_name("image.tar");
    fs::write(&image, build_image(&binary(), "localhost/bowline:test", Compression::none()).unwrap()).unwrap();
    let mut export = Command::new(tool(Tool::Crane));
    let mut export =
        export.args(["export", "-", "-"]).stdin(File::open(&image).unwrap()).stdout(Stdio::piped()).spawn().unwrap();
    tar::Archive::new(export.stdout.take().unwrap()).unpack(root).unwrap();
    assert!(export.wait().unwrap().success());

    let read = |name: &str| {
        let mut archive = tar::Archive::new(File::open(&image).unwrap());
        let entry = archive.entries_with_seek().unwrap().flatten().find(|it| it.path().unwrap() == Path::new(name));
        serde_json::from_reader::<_, Value>(entry.unwrap()).unwrap()
    };
    read(read("manifest.json").text("/0/Config"))["config"].take()
}

#[test]
fn the_image_syncs_with_only_the_installed_account() {
    let cluster = Cluster::start();
    let world = world_with(WorldOptions { cluster: Some(&cluster), controller_stopped: true, ..Default::default() });
    Output::of(world.command().args(["install", "-n", "gitops"])).success();
    let pod = cluster.list(POD, "gitops").remove(0);
    let container = &pod["spec"]["containers"][0];

    let folder = scratch_folder();
    let root = folder.path().join("root");
    let config = unpack(&root);
    let account = cluster.service_account("gitops", pod.text("/spec/serviceAccountName"));
    ["proc", "dev", ACCOUNT_FOLDER].iter().for_each(|mount| fs::create_dir_all(root.join(mount)).unwrap());
    for (name, text) in [("token", account.token()), ("ca.crt", account.ca_pem()), ("namespace", "gitops")] {
        fs::write(root.join(ACCOUNT_FOLDER).join(name), text).unwrap();
    }

    let (user, group) = config.text("/User").split_once(':').unwrap();
    assert_ne!(user, "0");
    let mut command = Command::new(tool(Tool::Bubblewrap));
    command.env_clear().args(["--unshare-user", "--unshare-pid", "--die-with-parent", "--uid", user, "--gid", group]);
    command.args(["--cap-drop", "ALL", "--ro-bind"]).arg(&root).args(["/", "--proc", "/proc", "--dev", "/dev"]);
    let (host, port) = cluster.url().trim_start_matches("https://").split_once(':').unwrap();
    command.envs([("KUBERNETES_SERVICE_HOST", host), ("KUBERNETES_SERVICE_PORT", port)]);
    let mut arguments: Vec<_> = container.items("/args").iter().map(|it| it.as_str().unwrap().to_owned()).collect();
    for variable in container.items("/env") {
        let value = pod.text(&format!("/{}", variable.text("/valueFrom/fieldRef/fieldPath").replace('.', "/")));
        command.env(variable.text("/name"), value);
        arguments.iter_mut().for_each(|it| *it = it.replace(&format!("$({})", variable.text("/name")), value));
    }
    // The sandbox shares this machine's network, so only the addresses differ.
    let [http, webhooks] = [Port::reserve(), Port::reserve()];
    command.arg(config.text("/Entrypoint/0")).args(arguments);
    command.args([format!("--listen={}", http.address()), format!("--receiver-addr={}", webhooks.address())]);
    let mut process = Process::spawn(&mut command, &folder.path().join("log"));
    eventually("the readiness probe to pass", || {
        process.assert_running();
        http_get(&format!("http://{}{}", http.address(), container.text("/readinessProbe/httpGet/path")))
    });

    world.repo.write("a.yaml", config_map("a", "red")).write("b.yaml", config_map("b", "red"));
    world.deploy("app", "wait: true");
    world.repo.remove("b.yaml");
    world.roll_out("app");
    assert!(world.find(CONFIG_MAP, "a").is_some() && world.find(CONFIG_MAP, "b").is_none());
    let check = Output::of(world.command().arg("check"));
    assert!(
        check.stderr.contains(&format!("on {} holds and renews Lease/gitops/bowline", pod.name())),
        "{}",
        check.stderr
    );
    check.success();
}
