//! Gets the listed version of each object, several at a time.

use std::io::Read;

use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, HeaderValue, IF_MATCH};

use super::listing::{Index, Listed};
use super::server::Server;
use super::{Objects, Protocol};
use crate::limits::Budget;
use crate::{Error, Limits};

const CONNECTIONS: usize = 16;

/// Why the downloads stop early.
enum Setback {
    /// This key's object is no longer as listed.
    Moved(String),
    Failed(Error),
}

/// Makes `objects` equal to `index`, or returns the key of one that has changed or gone since it was listed.
pub(super) fn complete(
    objects: &mut Objects,
    index: &Index,
    server: &Server<'_>,
    protocol: &dyn Protocol,
    limits: &Limits,
) -> Result<Option<String>, Error> {
    objects.retain(|key, (listed, _)| index.0.get(key) == Some(listed));
    let mut budget = Budget::new(limits.unpacked_bytes, "bytes");
    objects.values().try_for_each(|(_, content)| budget.spend(content.len() as u64))?;
    let missing: Vec<_> = index.0.iter().filter(|(key, _)| !objects.contains_key(*key)).collect();
    let threads = missing.len().min(CONNECTIONS);
    let (queue, objects, setback) = (Mutex::new(missing), Mutex::new(objects), Mutex::new(None));
    let downloader = Downloader { server, protocol, budget: Mutex::new(budget) };
    let next = || queue.lock().pop();
    let stop = |cause| {
        queue.lock().clear();
        setback.lock().get_or_insert(cause);
    };
    let work = || {
        while let Some((key, listed)) = next() {
            match downloader.download(key, listed) {
                Ok(Some(content)) => drop(objects.lock().insert(key.clone(), (listed.clone(), content))),
                Ok(None) => stop(Setback::Moved(key.clone())),
                Err(error) => stop(Setback::Failed(error.map_message(|cause| format!("cannot get {key:?}: {cause}")))),
            }
        }
    };
    std::thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    match setback.into_inner() {
        None => Ok(None),
        Some(Setback::Moved(key)) => Ok(Some(key)),
        Some(Setback::Failed(error)) => Err(error),
    }
}

struct Downloader<'a> {
    server: &'a Server<'a>,
    protocol: &'a dyn Protocol,
    budget: Mutex<Budget>,
}

impl Downloader<'_> {
    /// `None` if the object is no longer as listed.
    fn download(&self, key: &str, listed: &Listed) -> Result<Option<Bytes>, Error> {
        let etag = listed.generation.is_none().then(|| bare(&listed.etag));
        let condition = etag.and_then(|etag| HeaderValue::try_from(format!("\"{etag}\"")).ok());
        let headers: HeaderMap = condition.map(|value| (IF_MATCH, value)).into_iter().collect();
        let mut body = match self
            .server
            .get(self.protocol.object_url(self.server.url(), key, Some(listed)), &headers)?
        {
            Ok(body) => body,
            Err(it) if matches!(it.status, StatusCode::NOT_FOUND | StatusCode::PRECONDITION_FAILED) => return Ok(None),
            Err(refusal) => return Err(refusal.error),
        };
        // Not every server obeys `If-Match`.
        if etag.zip(body.header("etag")).is_some_and(|(listed, sent)| listed != bare(sent)) {
            return Ok(None);
        }
        let mut content = Vec::new();
        loop {
            let count = body.by_ref().take(1 << 16).read_to_end(&mut content)?;
            self.budget.lock().spend(count as u64)?;
            if count == 0 || listed.size.is_some_and(|size| content.len() as u64 > size) {
                let whole = listed.size.is_none_or(|size| content.len() as u64 == size);
                return Ok(whole.then(|| content.into_boxed_slice().into()));
            }
        }
    }
}

fn bare(etag: &str) -> &str {
    etag.trim_start_matches("W/").trim_matches('"')
}
