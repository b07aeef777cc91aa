//! A real Gitea on loopback, with one user.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Output, Port, Process, Tool, eventually, http_get, http_send, scratch_folder, tool};

pub struct Gitea {
    _process: Process,
    pub token: String,
    port: Port,
    _folder: TempDir,
}

impl Gitea {
    pub const USER: &str = "owner";

    pub fn start() -> Self {
        let (folder, port) = (scratch_folder(), Port::reserve());
        let settings = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {}\nROOT_URL = http://{}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nLOG_SQL = false\n\
             [security]\nINSTALL_LOCK = true\n\
             [oauth2]\nENABLED = false\n\
             [webhook]\nALLOWED_HOST_LIST = loopback\nDELIVER_TIMEOUT = 60\n\
             [cron.update_checker]\nENABLED = false\n\
             [indexer]\nISSUE_INDEXER_TYPE = db\n",
            port.address().port(),
            port.address(),
        );
        fs::write(folder.path().join("app.ini"), settings).expect("write Gitea's settings");
        let command = |line: &str| {
            let mut command = Command::new(tool(Tool::Gitea));
            command.current_dir(folder.path()).env_clear().env("HOME", folder.path()).env("USER", Self::USER);
            command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
            command.arg("--work-path").arg(folder.path()).arg("--config").arg(folder.path().join("app.ini"));
            command.args(line.split(' '));
            command
        };
        Output::of(&mut command("migrate")).success();
        let create =
            format!("admin user create --username {} --email owner@example.test --random-password", Self::USER);
        Output::of(&mut command(&format!("{create} --must-change-password=false"))).success();
        let generate = format!("admin user generate-access-token --username {} --scopes all --raw", Self::USER);
        let token = Output::of(&mut command(&generate)).success().lines().last().unwrap_or_default().to_owned();
        let mut process = Process::spawn(&mut command("web"), &folder.path().join("gitea.log"));
        eventually("Gitea to answer", || {
            process.assert_running();
            http_get(&format!("http://{}/api/v1/version", port.address()))
        });
        Self { _process: process, token, port, _folder: folder }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.port.address())
    }

    /// Calls the API as the user. `path` follows `/api/v1`.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Value {
        let authorization = format!("token {}", self.token);
        let headers = [("Authorization", authorization.as_str()), ("Content-Type", "application/json")];
        let url = format!("{}/api/v1{path}", self.url());
        let (status, answer) = http_send(method, &url, &headers, body.to_string()).expect("reach Gitea");
        assert!(status < 300, "{method} {path}: {status} {}", String::from_utf8_lossy(&answer));
        serde_json::from_slice(&answer).unwrap_or_default()
    }
}
