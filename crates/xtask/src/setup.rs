//! Installs the pinned programs that tests and the demo run.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bowline_testbed::{Tool, cache_folder};
use rattler_conda_types::{Channel, ChannelConfig, Subdir};
use sha2::{Digest, Sha256};

/// One conda-forge package. The programs in it are statically linked, so its dependencies are not needed.
struct Pin {
    platform: Subdir,
    file: &'static str,
    sha256: &'static str,
}

const PINS: &[Pin] = &[
    Pin {
        platform: Subdir::Linux64,
        file: "etcd-3.4.16-ha8f183a_0.tar.bz2",
        sha256: "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "kubernetes-client-1.34.3-h6950dcc_0.conda",
        sha256: "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "kubernetes-server-1.34.3-h6950dcc_0.conda",
        sha256: "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "kustomize-5.8.1-ha8f183a_0.conda",
        sha256: "be2209a7226f840c39efa6a794706dbabcea5638fa4c31c658b513a95d3c8856",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "age-1.3.1-hfc2019e_1.conda",
        sha256: "08a4c0253f8a5059fb501092eaf370378d881a885134876d7324774fa5cfbbec",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "cosign-3.0.4-ha1ccbab_0.conda",
        sha256: "047e710de2ebe65c847d811f9f9d8cc39fec1ecca160ef2d38522bd5e825793b",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "crane-0.21.6-hfc2019e_0.conda",
        sha256: "9ea6c7b64f5599813539a0c28f8a1359efe8fc05ac32fdc30793e0d5927d6ae9",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "go-sops-3.13.1-hfc2019e_1.conda",
        sha256: "598feb84ead805c0e51c23eda80f109448a697752a54e98972ed2d0200d3e2a9",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "kubernetes-helm-4.2.0-h519d9b9_0.conda",
        sha256: "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "minio-server-2025.01.20.14.49.07-hbcca054_1.conda",
        sha256: "64ec235861580506d91aea596e7459afe2587322567246a35b247318606db43b",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "oras-1.2.3-ha770c72_0.conda",
        sha256: "29a6081af527826232fa3c2cb7379279060c1ffd4088caba855cbc4961325ce1",
    },
];

const ATTEMPTS: u32 = 3;

/// Installs whatever is missing. A lock orders concurrent runs, and each program appears whole, by a rename.
pub(crate) fn run() -> Result<()> {
    let cache = cache_folder();
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}; set BOWLINE_TEST_CACHE", cache.display()))?;
    let lock = File::create(cache.join("setup.lock"))?;
    lock.lock()?;
    for tool in Tool::ALL {
        if !tool.path().is_file() {
            let pin = pin_for(tool, Subdir::current())?;
            install(tool.package(), pin, &cache.join("staging"))
                .with_context(|| format!("cannot install {}", pin.file))?;
        }
    }
    Ok(())
}

fn pin_for(tool: Tool, platform: Option<Subdir>) -> Result<&'static Pin> {
    let prefix = format!("{}-", tool.package());
    PINS.iter().find(|pin| Some(pin.platform) == platform && pin.file.starts_with(&prefix)).with_context(|| {
        format!(
            "no build of {} is pinned for {}: put that version's `{}` at {} yourself",
            tool.package(),
            platform.map_or("this platform", Subdir::as_str),
            tool.program(),
            tool.path().display()
        )
    })
}

fn install(package: &str, pin: &Pin, staging: &Path) -> Result<()> {
    eprintln!("Installing {package}");
    if staging.exists() {
        fs::remove_dir_all(staging).context("cannot remove what an interrupted run left")?;
    }
    fs::create_dir(staging)?;
    let archive = staging.join(pin.file);
    download(pin, &archive)?;
    let unpacked = staging.join("unpacked");
    unpack(&archive, pin.sha256, &unpacked)?;
    for tool in Tool::ALL.into_iter().filter(|tool| tool.package() == package) {
        let (source, target) = (unpacked.join("bin").join(tool.program()), tool.path());
        File::open(&source).with_context(|| format!("it holds no {}", tool.program()))?.sync_all()?;
        fs::create_dir_all(target.parent().context("a program's path has no folder")?)?;
        fs::rename(source, target)?;
    }
    Ok(fs::remove_dir_all(staging)?)
}

fn download(pin: &Pin, archive: &Path) -> Result<()> {
    let channel = Channel::from_name("conda-forge", &ChannelConfig::default_with_root_dir(cache_folder()));
    let url = channel.platform_url(pin.platform).join(pin.file)?;
    let client = reqwest::blocking::Client::builder().timeout(Duration::from_secs(120)).build()?;
    let mut attempt = 1;
    loop {
        let mut file = File::create(archive)?;
        let response = client.get(url.clone()).send().and_then(|response| response.error_for_status());
        match response.and_then(|mut response| response.copy_to(&mut file)) {
            Ok(_) => return Ok(()),
            Err(error) if attempt == ATTEMPTS || error.status().is_some_and(|status| status.is_client_error()) => {
                bail!(error)
            }
            Err(error) => eprintln!("Trying again after: {error}"),
        }
        std::thread::sleep(Duration::from_secs(attempt.into()));
        attempt += 1;
    }
}

fn unpack(archive: &Path, sha256: &str, folder: &Path) -> Result<()> {
    let found = hex::encode(Sha256::digest(fs::read(archive)?));
    ensure!(found == sha256, "the download has SHA-256 {found}, but {sha256} is pinned");
    rattler_package_streaming::fs::extract(archive, folder)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tool_is_pinned_on_each_pinned_platform() {
        for pin in PINS {
            for tool in Tool::ALL {
                pin_for(tool, Some(pin.platform)).unwrap();
            }
        }
    }

    #[test]
    fn another_platform_is_told_where_to_put_the_program() {
        let error = pin_for(Tool::Etcd, Some(Subdir::Win64)).err().unwrap().to_string();
        assert!(error.contains("win-64") && error.contains("etcd-3.4.16/bin/etcd"), "{error}");
    }

    #[test]
    fn a_download_with_another_digest_is_not_unpacked() {
        let folder = bowline_testbed::scratch_folder();
        let archive = folder.path().join(PINS[0].file);
        fs::write(&archive, "cut short").unwrap();
        let error = unpack(&archive, PINS[0].sha256, &folder.path().join("out")).unwrap_err().to_string();
        assert!(error.contains(PINS[0].sha256), "{error}");
        assert!(!folder.path().join("out").exists());
    }
}
