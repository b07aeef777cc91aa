//! The tasks, run as programs.

#![cfg(test)]

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};

use bowline_testbed::{Fields, eventually, parse_yaml};

#[test]
fn a_killed_process_leaves_no_server_and_no_folder() {
    let mut task = Command::new(env!("CARGO_BIN_EXE_xtask")).arg("cluster").stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(task.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let kubeconfig = Path::new(line.trim().trim_start_matches("export BOWLINE_TEST_CLUSTER="));
    let config = std::fs::read_to_string(kubeconfig);
    task.kill().unwrap();
    task.wait().unwrap();

    let config = parse_yaml(&config.unwrap()).remove(0);
    let address = config.text("/clusters/0/cluster/server").strip_prefix("https://").unwrap();
    eventually("the API server's port to be free", || TcpListener::bind(address));
    eventually("the folder to go", || !kubeconfig.exists());
}
