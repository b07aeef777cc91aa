use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use bowline_manifest::Tree;
use bowline_source::{Error, ErrorKind, Fetcher, GitReference, GitSource};
use bowline_testbed::GitServer;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use gix_hash::Kind::Sha1;
use gix_object::{Kind, compute_hash};
use gix_pack::data::entry::Header;
use parking_lot::Mutex;

use crate::stub::{Reply, relay, serve, serve_raw};
use crate::support::*;

/// Fetches `commit` from a server that answers with the bytes given as its pack.
fn pack_server(commit: String) -> impl Fn(&[u8]) -> Result<Tree, Error> {
    let pack = Arc::new(Mutex::new(Vec::new()));
    let served = Arc::clone(&pack);
    let url = serve(move |request| {
        let (media_type, body) = if request.method == "GET" {
            ("advertisement", b"000eversion 2\n0012fetch=shallow\n0000".to_vec())
        } else {
            let packet = |chunk: &[u8]| [format!("{:04x}\x01", chunk.len() + 5).as_bytes(), chunk].concat();
            let packets: Vec<u8> = served.lock().chunks(37).flat_map(packet).collect();
            ("result", [b"000dpackfile\n0005\x010009\x02wait", &packets[..], b"0000"].concat())
        };
        Reply { status: 200, header: ("content-type", format!("application/x-git-upload-pack-{media_type}")), body }
    });
    let source = source(&url, GitReference::Commit { id: commit, branch: None });
    move |bytes| {
        *pack.lock() = bytes.to_vec();
        fetch(&source)
    }
}

fn pack_of(entries: &[(Header, Vec<u8>)]) -> Vec<u8> {
    let mut pack = [b"PACK\0\0\0\x02", &(entries.len() as u32).to_be_bytes()[..]].concat();
    for (header, data) in entries {
        header.write_to(data.len() as u64, &mut pack).unwrap();
        let mut encoder = ZlibEncoder::new(&mut pack, Compression::fast());
        encoder.write_all(data).unwrap();
        encoder.finish().unwrap();
    }
    let mut hasher = gix_hash::hasher(Sha1);
    hasher.update(&pack);
    pack.extend(hasher.try_finalize().unwrap().as_slice());
    pack
}

/// A commit's id and its objects. The file, "one", is a delta that comes before its base.
fn objects() -> (String, Vec<(Header, Vec<u8>)>) {
    let id = |kind, data: &[u8]| compute_hash(Sha1, kind, data).unwrap();
    let tree = [b"100644 file\0", id(Kind::Blob, b"one").as_slice()].concat();
    let person = "T <t@example.com> 1 +0000";
    let commit = format!("tree {}\nauthor {person}\ncommitter {person}\n\nOne\n", id(Kind::Tree, &tree)).into_bytes();
    let delta = (Header::RefDelta { base_id: id(Kind::Blob, b"won") }, b"\x03\x03\x91\x01\x02\x01e".to_vec());
    let commit_id = id(Kind::Commit, &commit).to_string();
    (commit_id, vec![delta, (Header::Commit, commit), (Header::Tree, tree), (Header::Blob, b"won".to_vec())])
}

#[test]
fn a_pack_cut_or_changed_at_any_byte_is_an_error() {
    let (commit, objects) = objects();
    let (fetch_pack, pack) = (pack_server(commit), pack_of(&objects));
    assert_eq!(fetch_pack(&pack), Ok(one()));
    let mut random = fastrand::Rng::with_seed(2);
    for at in 0..pack.len() {
        assert_fails(fetch_pack(&pack[..at]), ErrorKind::Corrupt, "truncated");
        let mut changed = pack.clone();
        changed[at] ^= random.u8(1..);
        let kind = fetch_pack(&changed).unwrap_err().kind();
        assert!(matches!(kind, ErrorKind::Corrupt | ErrorKind::LimitExceeded), "{kind:?} at byte {at}");
    }
}

#[test]
fn a_pack_with_a_valid_checksum_must_still_be_whole_and_sound() {
    let (commit, objects) = objects();
    let fetch_pack = pack_server(commit);
    for (index, phrase) in
        ["lacks the blob", "lacks the commit", "lacks the tree", "without its base"].iter().enumerate()
    {
        let mut fewer = objects.clone();
        fewer.remove(index);
        assert_fails(fetch_pack(&pack_of(&fewer)), ErrorKind::Corrupt, phrase);
    }
    let with_delta = |delta: &[u8]| fetch_pack(&pack_of(&[&[(objects[0].0, delta.to_vec())], &objects[1..]].concat()));
    let damaged: [&[u8]; 7] = [
        b"",
        b"\x04\x03\x03one",
        b"\x03\x02\x03one",
        b"\x03\x03\x05one",
        b"\x03\x03\x91\x02\x03",
        b"\x03\x03\0",
        &[0xff; 30],
    ];
    for delta in damaged {
        assert_fails(with_delta(delta), ErrorKind::Corrupt, "damaged delta");
    }
    assert_fails(with_delta(b"\x03\xff\xff\xff\xff\xff\xff\x7f"), ErrorKind::LimitExceeded, "once unpacked");
    for base_distance in [0, 5, u64::MAX] {
        let pack = pack_of(&[(Header::OfsDelta { base_distance }, Vec::new())]);
        assert_fails(fetch_pack(&pack), ErrorKind::Corrupt, "without its base");
    }
    let endless_offset = [&b"PACK\0\0\0\x02\0\0\0\x01\x60"[..], &[0xff; 100]].concat();
    assert_fails(fetch_pack(&endless_offset), ErrorKind::Corrupt, "");
}

#[test]
fn a_truncated_list_of_refs_is_not_a_shorter_list() {
    let server = GitServer::start();
    repository(&server).tag("v1.0.0").tag("v1.1.0");
    let relay = relay(&server);
    let url = serve(move |request| {
        let mut reply = relay(&request);
        if request.method == "POST" {
            reply.body.truncate((reply.body.len() - 4) / 2);
        }
        reply
    });
    let source = source(&format!("{url}/app.git"), GitReference::SemVer("*".into()));
    assert_fails(resolve(&Fetcher::default(), &source), ErrorKind::Corrupt, "truncated");
}

#[test]
fn the_timeout_ends_a_server_that_hangs_or_drips() {
    let hangs = serve_raw(None, |_, stream| stream.read_to_end(&mut Vec::new()).map(drop));
    let server = GitServer::start();
    repository(&server);
    let relay = relay(&server);
    let drips = serve_raw(None, move |request, stream| {
        if !request.body.contains("want ") {
            return relay(&request).send(stream);
        }
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n000dpackfile\n")?;
        loop {
            stream.write_all(b"0005\x01")?;
            std::thread::sleep(Duration::from_millis(20));
        }
    });
    for url in [hangs, drips] {
        let source = GitSource { timeout: Duration::from_secs(1), ..main_of(&format!("{url}/app.git")) };
        assert_fails(fetch(&source), ErrorKind::Timeout, "timed out after 1s");
    }
}

#[test]
fn a_server_that_is_down_or_not_git_says_so_and_recovery_needs_nothing() {
    let server = GitServer::start();
    let (fetcher, source) = (Fetcher::default(), main_of(repository(&server).url()));
    assert_eq!(fetch_with(&fetcher, &source), Ok(one()));
    server.stop();
    assert_fails(fetch_with(&fetcher, &source), ErrorKind::Connection, "Connection refused");
    server.restart();
    assert_eq!(fetch_with(&fetcher, &source), Ok(one()));

    for (reply, phrase) in [
        (Reply::text(200, "<html>Sign in</html>"), "not from a Git server"),
        (Reply::text(503, "down for upgrade\n"), "503 Service Unavailable (down for upgrade)"),
        (Reply::redirect("/again".into()), "redirected more than 10 times"),
        (Reply::redirect("file:///srv/app.git".into()), "not HTTP or HTTPS"),
    ] {
        assert_fails(fetch(&main_of(&serve(move |_| reply.clone()))), ErrorKind::Server, phrase);
    }
}
