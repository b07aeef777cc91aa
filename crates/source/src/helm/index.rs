//! A repository's `index.yaml`, cut down while it streams in to what finding and downloading a chart takes.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use bowline_expr::VersionRange;
use bowline_manifest::Digest;
use bytes::Bytes;
use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy};
use sha2::{Digest as _, Sha256};

use crate::{Error, ErrorKind};

/// A parser may hold all that it has read since the last version, at many times its size.
const MAX_UNFINISHED_BYTES: usize = 4 << 20;
/// Of charts, and of the versions of one.
const MAX_LISTED: usize = 250_000;

thread_local! {
    /// The bytes read since a version was finished. Serde has no way from a derived visitor to the reader.
    static UNFINISHED: Cell<usize> = const { Cell::new(0) };
}

/// The versions of each chart in a repository.
pub struct ChartIndex {
    /// Of the file as it was downloaded.
    pub digest: Digest,
    table: Bytes,
    /// Where in the table each chart's list of versions is.
    charts: HashMap<Box<str>, Range<usize>>,
    /// The headers that ask the server whether the file is still the same.
    pub(super) conditions: HeaderMap,
}

/// One version of a chart.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    name: Option<String>,
    pub(super) version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) urls: Option<FirstUrl>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    created: Option<String>,
}

/// A list of addresses, of which only the first is ever used.
#[derive(Serialize)]
pub(super) struct FirstUrl(pub(super) Vec<String>);

impl<'de> Deserialize<'de> for FirstUrl {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for FirstUrl {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of addresses")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut urls: A) -> Result<Self, A::Error> {
        let Some(first) = urls.next_element()? else { return Ok(self) };
        while urls.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Self(vec![first]))
    }
}

impl ChartIndex {
    /// Reads YAML or JSON.
    pub fn read(input: impl Read) -> Result<Self, Error> {
        UNFINISHED.set(0);
        let mut input = BufReader::with_capacity(1 << 16, Hashed { input, hasher: Sha256::new(), fault: None });
        let parsed = parse(&mut input);
        let drained = if parsed.is_ok() { io::copy(&mut input, &mut io::sink()).map(drop) } else { Ok(()) };
        let Hashed { hasher, fault, .. } = input.into_inner();
        if let Some(fault) = fault.or(drained.err().map(Error::from)) {
            return Err(fault);
        }
        let File { api_version, entries } = parsed.map_err(|cause| malformed(&cause))?;
        if api_version.is_none_or(|version| version.is_empty()) {
            return Err(malformed("it has no apiVersion"));
        }
        let Table { json, charts } = entries.unwrap_or_default();
        let digest = <[u8; 32]>::from(hasher.finalize()).into();
        Ok(Self { digest, table: Table::close(json), charts, conditions: HeaderMap::new() })
    }

    /// An index in JSON with each version's name, version, first address, digest and date.
    pub fn document(&self) -> Bytes {
        self.table.clone()
    }

    /// The version that is spelt as `wanted`, else the highest in that range, and of equal ones the latest made.
    pub(super) fn find(&self, name: &str, wanted: &str) -> Result<Entry, Error> {
        let listed = self.charts.get(name).and_then(|range| self.table.get(range.clone())).ok_or_else(|| {
            let message = format!("the index has no chart named {name:?}; check the name and the repository");
            Error::new(ErrorKind::NotFound, message)
        })?;
        let mut entries: Vec<Entry> = serde_json::from_slice(listed).map_err(|error| malformed(&error.to_string()))?;
        if let Some(exact) = entries.iter().position(|entry| entry.version.as_deref() == Some(wanted)) {
            return Ok(entries.swap_remove(exact));
        }
        let versions: Vec<_> = entries.iter().filter_map(|entry| entry.version.clone()).collect();
        let newest = range(wanted)?.newest(versions.iter().map(String::as_str));
        entries.retain(|entry| entry.version.as_deref().is_some_and(|version| newest.contains(&version)));
        let created = |entry: &Entry| entry.created.as_ref().and_then(|date| date.parse::<Timestamp>().ok());
        entries.into_iter().rev().max_by_key(created).ok_or_else(|| {
            let known = versions.iter().take(5).map(String::as_str).collect::<Vec<_>>().join(", ");
            let message = format!(
                "no version of the chart {name} is in the range {wanted:?} (the index begins with [{known}]); \
                 correct the range, or publish the version"
            );
            Error::new(ErrorKind::NotFound, message)
        })
    }
}

pub(super) fn range(text: &str) -> Result<VersionRange, Error> {
    let text = if text.is_empty() { "*" } else { text };
    VersionRange::parse(text).map_err(|error| Error::new(ErrorKind::InvalidReference, error.to_string()))
}

fn malformed(cause: &str) -> Error {
    let message = format!("this is not the index of a Helm repository: {cause}; check the URL");
    Error::new(ErrorKind::Corrupt, message)
}

/// JSON is YAML too, but a YAML parser holds all of a document in braces in memory.
fn parse(input: &mut impl BufRead) -> Result<File, String> {
    let start = input.fill_buf().map_err(|error| error.to_string())?;
    if start.trim_ascii_start().strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\"")) {
        return serde_json::from_reader(input).map_err(|error| error.to_string());
    }
    // The download's limit bounds these.
    let budget = serde_saphyr::budget! {
        max_reader_input_bytes: None,
        max_events: usize::MAX,
        max_nodes: usize::MAX,
        max_total_scalar_bytes: 512 << 20,
        enforce_alias_anchor_ratio: false,
    };
    let options = serde_saphyr::options! {
        budget: budget,
        with_snippet: false,
        duplicate_keys: DuplicateKeyPolicy::FirstWins,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
    };
    serde_saphyr::from_reader_with_options(input, options).map_err(|error| error.to_string())
}

/// Also keeps the error of a download that fails, which a parser would only quote.
struct Hashed<R> {
    input: R,
    hasher: Sha256,
    fault: Option<Error>,
}

impl<R: Read> Read for Hashed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer).map_err(|error| self.fault.insert(error.into()).clone())?;
        UNFINISHED.set(UNFINISHED.get().saturating_add(count));
        if UNFINISHED.get() > MAX_UNFINISHED_BYTES {
            let message = format!(
                "the index goes on for more than {MAX_UNFINISHED_BYTES} bytes without completing a chart's version, \
                 which is the limit; write it with `helm repo index`"
            );
            return Err(self.fault.insert(Error::new(ErrorKind::LimitExceeded, message)).clone().into());
        }
        self.hasher.update(buffer.get(..count).unwrap_or_default());
        Ok(count)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    api_version: Option<String>,
    entries: Option<Table>,
}

/// Each version is written out as soon as it is read, so that no more than one is held as a value.
struct Table {
    json: Vec<u8>,
    charts: HashMap<Box<str>, Range<usize>>,
}

impl Default for Table {
    fn default() -> Self {
        Self { json: br#"{"apiVersion":"v1","entries":{"#.into(), charts: HashMap::new() }
    }
}

impl Table {
    fn close(mut json: Vec<u8>) -> Bytes {
        json.extend(b"}}\n");
        json.into_boxed_slice().into()
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Table {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from the names of charts to their versions")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut charts: A) -> Result<Self, A::Error> {
        while let Some(name) = charts.next_key::<String>()? {
            check_count(self.charts.len(), "charts")?;
            self.json.extend((!self.charts.is_empty()).then_some(b','));
            serde_json::to_writer(&mut self.json, &name).map_err(de::Error::custom)?;
            self.json.push(b':');
            let start = self.json.len();
            self.json.push(b'[');
            charts.next_value_seed(Versions(&mut self.json))?;
            self.json.push(b']');
            self.charts.insert(name.into(), start..self.json.len());
        }
        Ok(self)
    }
}

fn check_count<E: de::Error>(so_far: usize, things: &str) -> Result<(), E> {
    if so_far < MAX_LISTED { Ok(()) } else { Err(E::custom(format_args!("it has more than {MAX_LISTED} {things}"))) }
}

/// A list that may be null, or hold nulls.
struct Versions<'a>(&'a mut Vec<u8>);

impl<'de> DeserializeSeed<'de> for Versions<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Versions<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of a chart's versions")
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut count = 0;
        while let Some(entry) = entries.next_element::<Option<Entry>>()? {
            if let Some(entry) = entry.filter(|entry| entry.name.is_some() && entry.version.is_some()) {
                check_count(count, "versions of one chart")?;
                count += 1;
                UNFINISHED.set(0);
                self.0.extend((!self.0.ends_with(b"[")).then_some(b','));
                serde_json::to_writer(&mut *self.0, &entry).map_err(de::Error::custom)?;
            }
        }
        Ok(())
    }
}
