//! Building the controller's image, with no container engine.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const PROGRAM: &str = "usr/local/bin/bowline";
const USER: &str = "65532";

/// An archive that is both an OCI image layout and what `docker load` takes. Equal inputs give equal bytes.
///
/// It has `binary`, the C libraries that it loads on this machine, and Mozilla's root certificates.
pub fn build_image(binary: &Path, reference: &str, compression: Compression) -> Result<Vec<u8>> {
    let files = archive(root_files(binary)?)?;
    let mut layer = GzEncoder::new(Vec::new(), compression);
    layer.write_all(&files)?;
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    let config = json!({
        "architecture": architecture,
        "os": "linux",
        "config": {"User": format!("{USER}:{USER}"), "Env": ["PATH=/usr/local/bin"], "Entrypoint": [format!("/{PROGRAM}")], "Cmd": ["controller"]},
        "rootfs": {"type": "layers", "diff_ids": [digest(&files)]},
    });

    let mut entries = Vec::new();
    let mut add = |sort: &str, bytes: Vec<u8>| {
        let descriptor = json!({"mediaType": format!("application/vnd.oci.image.{sort}"), "digest": digest(&bytes), "size": bytes.len()});
        entries.push((blob_path(&descriptor), bytes));
        descriptor
    };
    let (layer, config) = (add("layer.v1.tar+gzip", layer.finish()?), add("config.v1+json", config.to_string().into()));
    let media_type = "application/vnd.oci.image.manifest.v1+json";
    let manifest = json!({"schemaVersion": 2, "mediaType": media_type, "config": config, "layers": [layer]});
    let mut manifest = add("manifest.v1+json", manifest.to_string().into());
    let tag = reference.rsplit(':').next();
    manifest["annotations"] = json!({"io.containerd.image.name": reference, "org.opencontainers.image.ref.name": tag});
    let indexes = [
        ("oci-layout", json!({"imageLayoutVersion": "1.0.0"})),
        ("index.json", json!({"schemaVersion": 2, "manifests": [manifest]})),
        (
            "manifest.json",
            json!([{"Config": blob_path(&config), "RepoTags": [reference], "Layers": [blob_path(&layer)]}]),
        ),
    ];
    entries.extend(indexes.map(|(name, json)| (name.to_owned(), json.to_string().into())));
    archive(entries)
}

fn root_files(binary: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let read = |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    let roots = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|der| pem::Pem::new("CERTIFICATE", der.to_vec()));
    let mut files = vec![
        (PROGRAM.to_owned(), read(binary)?),
        ("etc/ssl/certs/ca-certificates.crt".into(), pem::encode_many(&roots.collect::<Vec<_>>()).into()),
        ("etc/passwd".into(), format!("bowline:x:{USER}:{USER}::/:/sbin/nologin\n").into()),
        ("etc/nsswitch.conf".into(), b"hosts: files dns\n".to_vec()),
    ];
    let listing = Command::new("ldd").arg(binary).env_remove("LD_LIBRARY_PATH").output();
    let listing = listing.context("cannot run ldd: an image can only be built on Linux")?;
    ensure!(listing.status.success(), "ldd: {}", String::from_utf8_lossy(&listing.stderr));
    for library in String::from_utf8(listing.stdout)?.split_whitespace().filter(|word| word.starts_with('/')) {
        files.push((library.trim_start_matches('/').to_owned(), read(Path::new(library))?));
    }
    Ok(files)
}

/// Everything belongs to root, and nobody may write it.
fn archive(files: Vec<(String, Vec<u8>)>) -> Result<Vec<u8>> {
    let header = |sort, mode, size| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(sort);
        header.set_mode(mode);
        header.set_size(size);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header
    };
    let mut archive = tar::Builder::new(Vec::new());
    let folders = files.iter().flat_map(|(path, _)| Path::new(path).ancestors().skip(1));
    for folder in folders.filter(|it| !it.as_os_str().is_empty()).collect::<std::collections::BTreeSet<_>>() {
        archive.append_data(&mut header(tar::EntryType::Directory, 0o755, 0), folder, std::io::empty())?;
    }
    for (path, bytes) in &files {
        let mode = if bytes.starts_with(b"\x7fELF") { 0o555 } else { 0o444 };
        archive.append_data(&mut header(tar::EntryType::Regular, mode, bytes.len() as u64), path, &bytes[..])?;
    }
    Ok(archive.into_inner()?)
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

fn blob_path(descriptor: &Value) -> String {
    format!("blobs/{}", descriptor["digest"].as_str().unwrap_or_default().replace(':', "/"))
}
