//! Writes the controller's image as an archive.

use std::path::PathBuf;

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The name under which the image is loaded.
    #[arg(long, default_value = concat!("localhost/bowline:v", env!("CARGO_PKG_VERSION")))]
    tag: String,
    /// The archive to write [default: bowline-image.tar, beside the release binary]
    #[arg(long)]
    output: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let binary = crate::cargo::build_bowline_release()?;
    let image = bowline_testbed::build_image(&binary, &args.tag, Default::default())?;
    let output = args.output.unwrap_or_else(|| binary.with_file_name("bowline-image.tar"));
    std::fs::write(&output, image).with_context(|| format!("cannot write {}", output.display()))?;
    println!("{}", output.display());
    Ok(())
}
