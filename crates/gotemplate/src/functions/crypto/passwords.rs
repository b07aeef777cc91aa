//! bcrypt, Master Password and AES.

use aws_lc_rs::cipher::{
    AES_256, DecryptingKey, DecryptionContext, EncryptionContext, PaddedBlockEncryptingKey, UnboundCipherKey,
};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::hmac;
use base64::Engine as _;

use crate::functions::Param::{String as Text, Uint32};
use crate::functions::encoding::{BASE64, decode_base64};
use crate::functions::{Outcome, Table};
use crate::{Args, Engine, Error};

const BCRYPT_COST: u32 = 10;
/// What one slow hash costs.
const HASH_STEPS: usize = 500_000;

pub(crate) const TABLE: Table = &[
    ("bcrypt", &[Text], |engine, args| Ok(bcrypt(engine, args.string(0))?.into())),
    ("htpasswd", &[Text, Text], |engine, args| {
        let user: &[u8] = args.string(0);
        if user.contains(&b':') {
            return Ok([b"invalid username: ", user].concat().into());
        }
        Ok([user, b":", bcrypt(engine, args.string(1))?.as_bytes()].concat().into())
    }),
    ("derivePassword", &[Uint32, Text, Text, Text, Text], derive_password),
    ("encryptAES", &[Text, Text], |engine, args| {
        if args.string(1).is_empty() {
            return Ok("".into());
        }
        let sealed = encrypt(args.string(0), engine.world.bytes(), args.string(1));
        Ok(BASE64.encode(sealed.map_err(|_| Error::new("encryption failed"))?).into())
    }),
    ("decryptAES", &[Text, Text], |_, args| {
        if args.string(1).is_empty() {
            return Ok("".into());
        }
        let plain = decrypt(args.string(0), decode_base64(args.string(1)).map_err(Error::new)?);
        Ok(plain.ok_or_else(|| Error::new("the text was not encrypted by encryptAES with this password"))?.into())
    }),
];

fn bcrypt(engine: &mut Engine, password: &[u8]) -> Result<String, Error> {
    if password.len() > 72 {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into());
    }
    engine.budget.spend(HASH_STEPS)?;
    let hash = bcrypt::hash_with_salt(password, BCRYPT_COST, engine.world.bytes());
    Ok(hash.map_err(|error| Error::new(error.to_string()))?.format_for_version(bcrypt::Version::TwoA))
}

/// The password itself, cut or filled with zeros.
fn aes_key(password: &[u8]) -> Result<UnboundCipherKey, Unspecified> {
    UnboundCipherKey::new(&AES_256, &std::array::from_fn::<_, 32, _>(|index| password.get(index).copied().unwrap_or(0)))
}

fn encrypt(password: &[u8], vector: [u8; 16], plain: &[u8]) -> Result<Vec<u8>, Unspecified> {
    let mut text = plain.to_vec();
    let key = PaddedBlockEncryptingKey::cbc_pkcs7(aes_key(password)?)?;
    key.less_safe_encrypt(&mut text, EncryptionContext::Iv128(vector.into()))?;
    Ok([vector.as_slice(), &text].concat())
}

/// Sprig reads the length of the padding and does not check the rest.
fn decrypt(password: &[u8], mut sealed: Vec<u8>) -> Option<Vec<u8>> {
    let (vector, text) = sealed.split_first_chunk_mut::<16>()?;
    let key = aes_key(password).and_then(DecryptingKey::cbc).ok()?;
    let plain = key.decrypt(text, DecryptionContext::Iv128((*vector).into())).ok()?;
    Some(plain[..plain.len().checked_sub(usize::from(*plain.last()?))?].to_vec())
}

/// The patterns that the Master Password algorithm defines for each kind of password.
fn patterns(kind: &[u8]) -> Option<&'static str> {
    Some(match kind {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv \
             CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv \
             CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return None,
    })
}

fn alphabet(class: u8) -> &'static [u8] {
    const ALL: &[u8] = b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()";
    match class {
        b'v' => &ALL[5..10],
        b'C' => &ALL[10..31],
        b'c' => &ALL[31..52],
        b'a' => &ALL[..52],
        b'n' => &ALL[52..62],
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        _ => ALL,
    }
}

fn derive_password(engine: &mut Engine, args: Args) -> Outcome {
    let (counter, kind, password) = (args.int(0) as u32, args.string(1), args.string(2));
    let Some(patterns) = patterns(kind) else {
        return Ok([b"cannot find password template ", &**kind].concat().into());
    };
    engine.budget.spend(2 * HASH_STEPS)?;
    let scoped = |name: &[u8]| [b"com.lyndir.masterpassword", &(name.len() as u32).to_be_bytes()[..], name].concat();
    let mut key = [0; 64];
    let derived =
        scrypt::Params::new(15, 8, 2).map(|cost| scrypt::scrypt(password, &scoped(args.string(3)), &cost, &mut key));
    derived.ok().and_then(Result::ok).ok_or_else(|| Error::new("failed to derive password"))?;
    let site = [scoped(args.string(4)), counter.to_be_bytes().into()].concat();
    let seed = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &site);
    let mut choices = seed.as_ref().iter().map(|byte| usize::from(*byte));
    let pattern = patterns.split(' ').cycle().nth(choices.next().unwrap_or(0)).unwrap_or_default();
    Ok(pattern
        .bytes()
        .map(alphabet)
        .zip(choices)
        .map(|(from, choice)| from[choice % from.len()])
        .collect::<Vec<_>>()
        .into())
}
