//! Keeps a cluster running for tests to join.

use anyhow::Result;
use bowline_testbed::{CLUSTER_VARIABLE, Cluster};

pub(crate) fn run() -> Result<()> {
    crate::setup::run()?;
    let cluster = Cluster::start();
    println!("export {CLUSTER_VARIABLE}={}", cluster.kubeconfig().display());
    eprintln!("The cluster is up. That file is also a kubeconfig for it.");
    wait_for_interrupt()
}

/// The testbed's supervisors clean up after a signal has ended this process.
pub(crate) fn wait_for_interrupt() -> ! {
    eprintln!("Press Ctrl-C to stop and remove everything.");
    loop {
        std::thread::park();
    }
}
