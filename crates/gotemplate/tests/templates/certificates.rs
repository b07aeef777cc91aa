//! Keys and certificates differ on every run, so these pass them between Helm and the engine.

use aws_lc_rs::signature::{self, UnparsedPublicKey, VerificationAlgorithm};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use bowline_gotemplate::Str;

use crate::{helm, ours};

fn members(der: &[u8]) -> Vec<Vec<u8>> {
    yasna::parse_der(der, |reader| reader.collect_sequence_of(|member| member.read_der())).unwrap()
}

fn bits(der: &[u8]) -> Vec<u8> {
    yasna::parse_der(der, |reader| reader.read_bitvec_bytes()).unwrap().0
}

fn blocks(text: &Str) -> Vec<Vec<u8>> {
    pem::parse_many(&**text).unwrap().into_iter().map(pem::Pem::into_contents).collect()
}

/// What a certificate says, without its serial number and with its validity in hours: Helm reads the clock twice.
fn statement(certificate: &[u8]) -> (Vec<Vec<u8>>, i64) {
    let mut fields = members(&members(certificate)[0]);
    let moments = members(&fields.remove(4)).into_iter().map(|moment| {
        let text = format!("{:>15}", str::from_utf8(&moment[2..]).unwrap()).replace("  ", "20");
        jiff::civil::DateTime::strptime("%Y%m%d%H%M%SZ", text).unwrap()
    });
    let moments: Vec<_> = moments.collect();
    fields.remove(1);
    (fields, (moments[1].duration_since(moments[0]).as_secs() + 1800).div_euclid(3600))
}

fn assert_signed(certificate: &[u8], issuer: &[u8], algorithm: &'static dyn VerificationAlgorithm) {
    let key = bits(&members(&members(&members(issuer)[0])[6])[1]);
    let parts = members(certificate);
    UnparsedPublicKey::new(algorithm, key).verify(&parts[0], &bits(&parts[2])).unwrap();
}

#[test]
fn certificates_say_what_helms_say_and_verify() {
    let kinds: [(&str, &'static dyn VerificationAlgorithm); 3] = [
        (r#"(genCA "a" 1).Key"#, &signature::RSA_PKCS1_2048_8192_SHA256),
        (r#"genPrivateKey "ecdsa""#, &signature::ECDSA_P256_SHA256_ASN1),
        (r#"genPrivateKey "ed25519""#, &signature::ED25519),
    ];
    for (new_key, algorithm) in kinds {
        let our_key = ours::render(&format!("{{{{ {new_key} }}}}")).unwrap();
        let helms_key = helm::render(&format!("{{{{ {new_key} }}}}")).unwrap();
        let template = format!(
            r#"{{{{ $ca := genCAWithKey "the ca" 36500 `{helms_key}` }}}}{{{{ $ca.Cert }}}}{{{{ $ca.Key }}}}
            {{{{- $leaf := genSignedCertWithKey "*.é" (list "10.0.0.1" "::1" "::ffff:1.2.3.4") (list "a.b") 7 $ca `{our_key}` }}}}
            {{{{- $leaf.Cert }}}}{{{{ $leaf.Key }}}}{{{{ (genSelfSignedCertWithKey "" nil (list "*.c") -1 `{our_key}`).Cert }}}}"#
        );
        let (ours, helms) = (blocks(&ours::render(&template).unwrap()), blocks(&helm::render(&template).unwrap()));
        assert_eq!((&ours[1], &ours[3]), (&helms[1], &helms[3]), "{new_key}");
        for (certificate, issuer) in [(0, 0), (2, 0), (4, 4)] {
            let (said, hours) = statement(&ours[certificate]);
            assert_eq!((said, hours), statement(&helms[certificate]), "{new_key} {certificate}");
            assert_signed(&ours[certificate], &ours[issuer], algorithm);
        }
    }
}

#[test]
fn each_signs_with_an_authority_that_the_other_made() {
    let make = r#"{{ $ca := genCA "ca" 9 }}{{ b64enc $ca.Cert | quote }} {{ b64enc $ca.Key | quote }}"#;
    let sign = |parts: Str| {
        format!(
            r#"{{{{ $ca := buildCustomCert {parts} }}}}{{{{ $ca.Cert }}}}{{{{ (genSignedCert "a" nil nil 1 $ca).Cert }}}}"#
        )
    };
    let chains = [
        ours::render(&sign(helm::render(make).unwrap())).unwrap(),
        helm::render(&sign(ours::render(make).unwrap())).unwrap(),
    ];
    for chain in chains.iter().map(blocks) {
        assert_signed(&chain[1], &chain[0], &signature::RSA_PKCS1_2048_8192_SHA256);
    }
}

#[test]
fn helm_decrypts_what_is_encrypted_here() {
    let sealed = ours::render(r#"{{ encryptAES "key" "sixteen bytes ab" }}"#).unwrap();
    assert_eq!(BASE64_STANDARD.decode(&sealed).unwrap().len(), 48);
    assert_eq!(helm::render(&format!(r#"{{{{ decryptAES "key" "{sealed}" }}}}"#)).unwrap(), "sixteen bytes ab".into());
}

#[test]
fn a_hash_is_of_the_password() {
    let line = ours::render(r#"{{ htpasswd "user" "secret" }}"#).unwrap().to_string();
    assert!(bcrypt::verify("secret", line.strip_prefix("user:").unwrap()).unwrap());
}

/// Helm searches for seconds to make a DSA key, so the key is checked by its definition.
#[test]
fn a_dsa_key_is_consistent() {
    let key = members(&blocks(&ours::render(r#"{{ genPrivateKey "dsa" }}"#).unwrap())[0]);
    let number = |index: usize| {
        num_bigint::BigUint::from_bytes_be(
            &yasna::parse_der(&key[index], |reader| reader.read_bigint_bytes()).unwrap().0,
        )
    };
    let [modulus, order, generator, public, secret] = [1, 2, 3, 4, 5].map(number);
    assert_eq!((modulus.bits(), order.bits()), (2048, 256));
    assert_eq!((generator.modpow(&order, &modulus), generator.modpow(&secret, &modulus)), (1u8.into(), public));
}
