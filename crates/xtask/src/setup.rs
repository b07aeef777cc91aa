//! Installs the pinned programs that tests and the demo run.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bowline_testbed::{Tool, cache_folder};
use rattler_conda_types::{Channel, ChannelConfig, Subdir};
use sha2::{Digest, Sha256};

/// One conda-forge package.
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
        file: "bubblewrap-0.11.1-h008f793_0.conda",
        sha256: "63cba44b69dc6c5685d393b9a9354c775519f9dc5cbf3429e1c5a31350479133",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "libcap-2.77-hd0affe5_1.conda",
        sha256: "37c41b1024d0c75da76822e3c079aabaf121618a32fe05e53a897b35a88008fc",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "gitea-1.25.5-h6950dcc_0.conda",
        sha256: "cc3c56f4561c7ca362adb860708c3b686ff3ecaa31d70242cd59a77dd6c820ec",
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
    Pin {
        platform: Subdir::Linux64,
        file: "gnupg-2.5.18-hb3df253_1.conda",
        sha256: "583827febbd02b3d9672df9c218ed17cf5106d4a4dad4ff0f3b567026c4fe2ad",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "openssh-10.5p1-hcbcca31_0.conda",
        sha256: "5a00c0b964c2701d10807d3e93b1ad4c6d67f1f6fff206cf4c3bc3022f54fbd5",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "bzip2-1.0.8-hda65f42_10.conda",
        sha256: "1a0d382c515ebf55f8ee1f38c8b81bc95af5c2acc42ad53b66bc5df932032f96",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "keyutils-1.6.3-h7cc23a3_1.conda",
        sha256: "dd053c96dcb0dcfd59422aefea9d2fe937a190167f34fba7893ec1e10a7e8963",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "krb5-1.22.2-hbc21106_2.conda",
        sha256: "2a5c38c85e63df84c4e69ee71439841ce570d259ae3060627bb9a49a938d66f4",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "libassuan-3.0.2-h5888daf_0.conda",
        sha256: "a89ee880e951cc9399606545cb9e6377c8f260fa40942b8486d82d64d3d34491",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "libgcrypt-lib-1.12.1-hb03c661_0.conda",
        sha256: "7be98990d9659a3b152dd7d6dc4eb57a7d47d7267bf7067b6ab78c022e3da38f",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "libgpg-error-1.61-h54a6638_2.conda",
        sha256: "b69606451dfce168990dd40324e52daf981472511788d412ce78664760d3889f",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "libiconv-1.18-h0cb94f2_3.conda",
        sha256: "f943117edb9cd4d9c61cc972eee5a34291dc55ea7a6e9e38da104995841cbcb6",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "libsqlite-3.54.1-h0737f62_100.conda",
        sha256: "107ba2f9134b45a6fdaf8d2485f432e3a643fdfaf711a325d0c9139b580b3523",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "libxcrypt-4.4.38-h280c20c_0.conda",
        sha256: "f7e9292dd219a6435bbb1223da9586c3e70d66d169c5a92f08db3f2127df04e9",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "libzlib-1.3.2-h25fd6f3_3.conda",
        sha256: "eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "ncurses-6.6-hdb14827_1.conda",
        sha256: "5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "npth-1.8-h5888daf_0.conda",
        sha256: "da3af9708bbf0d459360f7c706d2550859560262c232a5b41a0715806ad7dafc",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "openssl-3.6.5-h781a0a9_0.conda",
        sha256: "9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "readline-8.3-hd6e31c0_1.conda",
        sha256: "01b3fe073a66e321970d09e04b388708f8cbdca5cdfbfcb7c9eeb470ad10383d",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "python-3.12.15-h5f976f7_2_cpython.conda",
        sha256: "f8a38c33f627c68e35d02cc5a11eff25eadb853791ac40bf9cc569315d25bc54",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "markupsafe-3.0.4-py312h8b7ec3f_1.conda",
        sha256: "a032b34f0c8e63ddb28714ec42f02f51cd6007d64b15a8269873574abe322931",
    },
    Pin {
        platform: Subdir::Linux64,
        file: "pyyaml-6.0.3-py312h8a5da7c_1.conda",
        sha256: "cb142bfd92f6e55749365ddc244294fa7b64db6d08c45b018ff1c658907bfcbf",
    },
    Pin {
        platform: Subdir::NoArch,
        file: "jinja2-3.1.6-pyhcf101f3_1.conda",
        sha256: "fc9ca7348a4f25fed2079f2153ecdcf5f9cf2a0bc36c4172420ca09e1849df7b",
    },
];

/// The pinned packages whose libraries a tool loads. The other tools are statically linked.
fn libraries(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::Bubblewrap => &["libcap"],
        Tool::Sshd | Tool::Ssh | Tool::SshKeygen => &["keyutils", "krb5", "libxcrypt", "libzlib", "openssl"],
        Tool::Gpg | Tool::GpgAgent => &[
            "bzip2",
            "libassuan",
            "libgcrypt-lib",
            "libgpg-error",
            "libiconv",
            "libsqlite",
            "libzlib",
            "ncurses",
            "npth",
            "readline",
        ],
        Tool::Python => &["jinja2", "libzlib", "markupsafe", "pyyaml"],
        _ => &[],
    }
}

const ATTEMPTS: u32 = 3;

/// Installs whatever is missing. A lock orders concurrent runs, and each program appears whole, by a rename.
pub(crate) fn run() -> Result<()> {
    let cache = cache_folder();
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}; set BOWLINE_TEST_CACHE", cache.display()))?;
    let lock = File::create(cache.join("setup.lock"))?;
    lock.lock()?;
    for tool in Tool::ALL {
        if !tool.path().is_file() {
            let pins = pins_for(tool, Subdir::current())?;
            install(tool, &pins, &cache.join("staging"))
                .with_context(|| format!("cannot install {}", tool.package()))?;
        }
    }
    Ok(())
}

/// The tool's own package and its libraries.
fn pins_for(tool: Tool, platform: Option<Subdir>) -> Result<Vec<&'static Pin>> {
    let find = |package: &&str| {
        let prefix = format!("{package}-");
        let fits = |pin: &Pin| Some(pin.platform) == platform || pin.platform == Subdir::NoArch;
        PINS.iter().find(|pin| fits(pin) && pin.file.starts_with(&prefix))
    };
    libraries(tool).iter().chain([&tool.package()]).map(find).collect::<Option<_>>().with_context(|| {
        format!(
            "no build of {} is pinned for {}: put that version's `{}` at {} yourself",
            tool.package(),
            platform.map_or("this platform", Subdir::as_str),
            tool.program(),
            tool.path().display()
        )
    })
}

fn install(wanted: Tool, pins: &[&Pin], staging: &Path) -> Result<()> {
    let package = wanted.package();
    eprintln!("Installing {package}");
    if staging.exists() {
        fs::remove_dir_all(staging).context("cannot remove what an interrupted run left")?;
    }
    fs::create_dir(staging)?;
    let unpacked = staging.join("unpacked");
    for pin in pins {
        let archive = staging.join(pin.file);
        download(pin, &archive).and_then(|()| unpack(&archive, pin.sha256, &unpacked)).context(pin.file)?;
    }
    let home = cache_folder().join(package);
    fs::create_dir_all(home.join("bin"))?;
    // The programs look for these beside their own folder, and come last because they mark the package as installed.
    for folder in ["lib", "libexec", "site-packages"]
        .into_iter()
        .filter(|folder| pins.len() > 1 && unpacked.join(folder).exists())
    {
        let target = home.join(folder);
        if target.exists() {
            fs::remove_dir_all(&target)?;
        }
        fs::rename(unpacked.join(folder), target)?;
    }
    for tool in Tool::ALL.into_iter().filter(|tool| tool.package() == package) {
        let source = unpacked.join("bin").join(tool.program());
        File::open(&source).with_context(|| format!("it holds no {}", tool.program()))?.sync_all()?;
        fs::rename(source, tool.path())?;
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
        for pin in PINS.iter().filter(|pin| pin.platform != Subdir::NoArch) {
            for tool in Tool::ALL {
                pins_for(tool, Some(pin.platform)).unwrap();
            }
        }
    }

    /// Whichever is missing first installs the package for all of them.
    #[test]
    fn the_programs_of_one_package_have_the_same_libraries() {
        for tool in Tool::ALL {
            let mut neighbours = Tool::ALL.into_iter().filter(|other| other.package() == tool.package());
            assert!(neighbours.all(|other| libraries(other) == libraries(tool)), "{}", tool.program());
        }
    }

    #[test]
    fn another_platform_is_told_where_to_put_the_program() {
        let error = pins_for(Tool::Etcd, Some(Subdir::Win64)).err().unwrap().to_string();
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
