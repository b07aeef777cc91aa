//! Certificates with the fields that Go gives them. An issuer's name is copied to the byte, as verifiers need.

use std::net::IpAddr;

use bowline_keygen::RsaSize;
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};
use yasna::Tag;
use yasna::tags::{
    TAG_BITSTRING, TAG_BOOLEAN, TAG_GENERALIZEDTIME, TAG_PRINTABLESTRING, TAG_SET, TAG_UTCTIME, TAG_UTF8STRING,
};

use super::der::{self, Der};
use super::keys::Key;
use crate::error::bail;
use crate::format::brief;
use crate::functions::Param::{Int, List, Of, String as Text};
use crate::functions::encoding::decode_base64;
use crate::functions::{Outcome, Table};
use crate::{Args, Engine, Error, Field, Record, Str, Type, Value};

static CERTIFICATE: Type =
    Type { fields: &[Field::new("Cert", "Cert"), Field::new("Key", "Key")], ..Type::named("sprig.certificate") };

/// The last arcs of the extensions under 2.5.29.
const SUBJECT_KEY_ID: u64 = 14;
const KEY_USAGE: u64 = 15;
const ALTERNATIVE_NAMES: u64 = 17;
const BASIC_CONSTRAINTS: u64 = 19;
const AUTHORITY_KEY_ID: u64 = 35;
const EXTENDED_KEY_USAGE: u64 = 37;

pub(crate) const TABLE: Table = &[
    ("genCA", &[Text, Int], authority),
    ("genCAWithKey", &[Text, Int, Text], authority),
    ("genSelfSignedCert", &[Text, List, List, Int], self_signed),
    ("genSelfSignedCertWithKey", &[Text, List, List, Int, Text], self_signed),
    ("genSignedCert", &[Text, List, List, Int, Of(&CERTIFICATE)], signed),
    ("genSignedCertWithKey", &[Text, List, List, Int, Of(&CERTIFICATE), Text], signed),
    ("buildCustomCert", &[Text, Text], |engine, args| {
        let Ok(certificate) = decode_base64(args.string(0)) else { bail!("unable to decode base64 certificate") };
        let Ok(key) = decode_base64(args.string(1)) else { bail!("unable to decode base64 private key") };
        Issuer::read(&certificate)?;
        Key::from_pem(engine, &key)?;
        Ok(Record::new(&CERTIFICATE, vec![certificate.into(), key.into()]).into())
    }),
];

struct Request {
    subject: Der,
    alternative_names: Vec<Der>,
    days: i64,
    is_authority: bool,
}

/// What a certificate passes on to those that it signs.
struct Issuer {
    name: Der,
    public_key_info: Der,
    key_id: Option<Vec<u8>>,
}

fn authority(engine: &mut Engine, args: Args) -> Outcome {
    let request = Request {
        subject: name(args.string(0))?,
        alternative_names: Vec::new(),
        days: args.int(1),
        is_authority: true,
    };
    let key = if args.len() > 2 { Key::from_pem(engine, args.string(2)) } else { Key::rsa(engine, RsaSize::Bits2048) }?;
    issue(engine, &request, &key, None)
}

fn self_signed(engine: &mut Engine, args: Args) -> Outcome {
    let (request, key) = (leaf(args)?, subject_key(engine, args.get(4))?);
    issue(engine, &request, &key, None)
}

fn signed(engine: &mut Engine, args: Args) -> Outcome {
    let part = |field: &str| match &args[4] {
        Value::Record(record) => record.get(field).and_then(Value::as_str).unwrap_or(Str::EMPTY),
        _ => Str::EMPTY,
    };
    let (issuer, signer) = (Issuer::read(part("Cert"))?, Key::from_pem(engine, part("Key"))?);
    if issuer.public_key_info != signer.public_key_info() {
        bail!("error creating certificate: the authority's key doesn't match its certificate");
    }
    let (request, key) = (leaf(args)?, subject_key(engine, args.get(5))?);
    issue(engine, &request, &key, Some((&issuer, &signer)))
}

fn subject_key(engine: &mut Engine, given: Option<&Value>) -> Result<Key, Error> {
    match given.and_then(Value::as_str) {
        Some(text) => Key::from_pem(engine, text),
        None => Key::rsa(engine, RsaSize::Bits2048),
    }
}

fn name(common_name: &[u8]) -> Result<Der, Error> {
    if common_name.is_empty() {
        return Ok(der::sequence(&[]));
    } else if str::from_utf8(common_name).is_err() {
        bail!("error creating certificate: the common name is not UTF-8");
    }
    let printable = common_name.iter().all(|byte| byte.is_ascii_alphanumeric() || b" '()+,-./:=?".contains(byte));
    let text = der::primitive(if printable { TAG_PRINTABLESTRING } else { TAG_UTF8STRING }, common_name);
    Ok(der::sequence(&[der::constructed(TAG_SET, &[der::sequence(&[der::oid(&[2, 5, 4, 3]), text])])]))
}

fn leaf(args: Args) -> Result<Request, Error> {
    let items = |index: usize| args[index].as_list().into_iter().flat_map(|list| list.iter());
    let hosts = items(2).map(|host| match host.as_str() {
        Some(host) if host.is_ascii() && host.len() <= 1024 => Ok(der::primitive(Tag::context(2), host)),
        _ => bail!("error processing alternate dns name: {} is not a string in ASCII", brief(host)),
    });
    let addresses = items(1).map(|address| {
        match address.as_str().and_then(|text| text.to_str().parse().ok()).as_ref().map(IpAddr::to_canonical) {
            Some(IpAddr::V4(address)) => Ok(der::primitive(Tag::context(7), &address.octets())),
            Some(IpAddr::V6(address)) => Ok(der::primitive(Tag::context(7), &address.octets())),
            None => bail!("error parsing ip: {}", brief(address)),
        }
    });
    if items(1).count() + items(2).count() > 10_000 {
        bail!("a certificate may have at most 10000 alternative names");
    }
    let alternative_names = hosts.chain(addresses).collect::<Result<_, _>>()?;
    Ok(Request { subject: name(args.string(0))?, alternative_names, days: args.int(3), is_authority: false })
}

impl Issuer {
    fn read(text: &[u8]) -> Result<Self, Error> {
        let Ok(block) = pem::parse(text) else { bail!("unable to decode certificate") };
        Self::from_der(block.contents()).ok_or_else(|| Error::new("error parsing certificate"))
    }

    fn from_der(certificate: &[u8]) -> Option<Self> {
        let fields = der::members(&der::encode(der::members(certificate)?.first()?))?;
        let after_version = &fields[usize::from(fields.first()?.tag() == Tag::context(0))..];
        let [_serial, _algorithm, _issuer, _validity, subject, key, optional @ ..] = after_version else { return None };
        let extensions = optional.iter().filter(|field| field.tag() == Tag::context(3));
        let key_id = extensions.filter_map(|field| der::members(field.value())).flatten().find_map(|extension| {
            let parts = der::members(&der::encode(&extension))?;
            (der::encode(parts.first()?) == der::oid(&[2, 5, 29, SUBJECT_KEY_ID])).then_some(())?;
            yasna::parse_der(parts.last()?.value(), |reader| reader.read_bytes()).ok()
        });
        Some(Self { name: der::encode(subject), public_key_info: der::encode(key), key_id })
    }
}

fn truth() -> Der {
    der::primitive(TAG_BOOLEAN, &[0xff])
}

fn extension(id: u64, critical: bool, value: &[u8]) -> Der {
    der::sequence(&[der::oid(&[2, 5, 29, id]), if critical { truth() } else { Der::new() }, der::octets(value)])
}

fn extensions(request: &Request, key: &Key, issuer: Option<&Issuer>) -> Vec<Der> {
    // Digital signature and key encipherment, and for an authority the signing of certificates.
    let usage = if request.is_authority { [2, 0b1010_0100] } else { [5, 0b1010_0000] };
    let server_and_client = [1, 2].map(|purpose| der::oid(&[1, 3, 6, 1, 5, 5, 7, 3, purpose]));
    let mut all = vec![
        extension(KEY_USAGE, true, &der::primitive(TAG_BITSTRING, &usage)),
        extension(EXTENDED_KEY_USAGE, false, &der::sequence(&server_and_client)),
        extension(BASIC_CONSTRAINTS, true, &der::sequence(request.is_authority.then(truth).as_slice())),
    ];
    if request.is_authority {
        all.push(extension(SUBJECT_KEY_ID, false, &der::octets(&Sha256::digest(key.public_key())[..20])));
    }
    if let Some(id) = issuer.filter(|issuer| issuer.name != request.subject).and_then(|issuer| issuer.key_id.as_ref()) {
        all.push(extension(AUTHORITY_KEY_ID, false, &der::sequence(&[der::primitive(Tag::context(0), id)])));
    }
    if !request.alternative_names.is_empty() {
        let nameless = request.subject == der::sequence(&[]);
        all.push(extension(ALTERNATIVE_NAMES, nameless, &der::sequence(&request.alternative_names)));
    }
    all
}

/// The length wraps after 292 years, as Go's durations do.
fn validity(engine: &mut Engine, days: i64) -> Result<Der, jiff::Error> {
    let start = Timestamp::try_from(engine.world.now())?;
    let end = start.checked_add(SignedDuration::from_nanos(days.wrapping_mul(86_400_000_000_000)))?;
    Ok(der::sequence(&[start, end].map(|moment| {
        let text = moment.strftime("%Y%m%d%H%M%SZ").to_string();
        if ("1950".."2050").contains(&text.as_str()) {
            der::primitive(TAG_UTCTIME, &text.as_bytes()[2..])
        } else {
            der::primitive(TAG_GENERALIZEDTIME, text.as_bytes())
        }
    })))
}

fn issue(engine: &mut Engine, request: &Request, key: &Key, authority: Option<(&Issuer, &Key)>) -> Outcome {
    let (issuer, signer) = authority.unzip();
    let signer = signer.unwrap_or(key);
    let body = der::sequence(&[
        der::constructed(Tag::context(0), &[der::integer(&[2])]),
        der::integer(&engine.world.bytes::<16>()),
        signer.signature_algorithm(),
        issuer.map_or(&request.subject, |issuer| &issuer.name).clone(),
        validity(engine, request.days).map_err(|error| Error::new(error.to_string()))?,
        request.subject.clone(),
        key.public_key_info(),
        der::constructed(Tag::context(3), &[der::sequence(&extensions(request, key, issuer))]),
    ]);
    let signature = der::bits(&signer.sign(engine, &body)?);
    let certificate = der::to_pem("CERTIFICATE", der::sequence(&[body, signer.signature_algorithm(), signature]));
    Ok(Record::new(&CERTIFICATE, vec![certificate.into(), key.to_pem()?.into()]).into())
}
