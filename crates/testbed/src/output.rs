//! Running a program to its end.

use std::fmt;
use std::io::Write;
use std::process::{Command, Stdio};

/// What a finished program did.
#[derive(Clone, Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    command_line: String,
}

impl Output {
    /// Runs `command` with empty standard input.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Self::with_input(command, "")
    }

    #[track_caller]
    pub fn with_input(command: &mut Command, input: &str) -> Self {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let command_line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("cannot run `{command_line}`: {error}"));
        let mut stdin = child.stdin.take().expect("standard input is piped");
        let output = std::thread::scope(|scope| {
            // The program is free to exit without reading.
            scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
            child.wait_with_output().expect("wait for a child")
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr), command_line }
    }

    /// Asserts exit code 0 and returns standard output.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.code == Some(0), "{self}");
        self.stdout
    }

    /// Asserts the exit code and returns standard error.
    #[track_caller]
    pub fn failure(self, code: i32) -> String {
        assert!(self.code == Some(code), "expected exit code {code}, but {self}");
        self.stderr
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, stdout, stderr, command_line } = self;
        let ending = code.map_or_else(|| "was killed".to_owned(), |code| format!("exited with {code}"));
        write!(formatter, "`{command_line}` {ending}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}
