//! Flux's `Bucket`.

use std::ops::Not;
use std::time;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decode::{non_empty, set_fields};
use crate::{AccessFrom, Duration, LocalRef, ServedKind, SourceStatus, Spec};

pub const BUCKET: ServedKind = ServedKind::source("Bucket", "buckets", &[], &["v1", "v1beta2", "v1beta1"]);

/// A bucket of an object store to follow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "!has(self.sts) || (self.provider == 'generic' && self.sts.provider == 'ldap') \
                 || (self.provider == 'aws' && self.sts.provider == 'aws')",
        "message": "sts needs the provider generic with ldap, or aws with aws",
    },
    {
        "rule": "!has(self.sts) || self.sts.provider != 'aws' \
                 || (!has(self.sts.secretRef) && !has(self.sts.certSecretRef))",
        "message": "the sts provider aws takes no secretRef and no certSecretRef",
    },
    {
        "rule": "!has(self.serviceAccountName) || (self.provider != 'generic' && !has(self.secretRef))",
        "message": "serviceAccountName needs a provider other than generic, and no secretRef",
    },
]))]
pub struct BucketSpec {
    /// The bucket's name, or the container's on Azure.
    pub bucket_name: String,
    /// The server: HOST[:PORT], or the storage account's URL on Azure.
    pub endpoint: String,
    /// The time between two checks for changed objects.
    pub interval: Duration,
    /// The time allowed for listing the objects, and again for downloading them.
    #[schemars(extend("default" = "60s", "pattern" = r"^([0-9]+(\.[0-9]+)?(ms|s|m))+$"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Stops all fetching until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
    /// The kind of store; generic is any that speaks the S3 protocol.
    #[schemars(extend("default" = "generic"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<BucketProvider>,
    /// The bucket's region, for S3; by default the server is asked.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// Only the objects whose keys begin with this are taken. It stays part of their paths.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    /// Speaks plain HTTP to the endpoint.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub insecure: bool,
    /// Patterns, as in .gitignore, of objects to leave out. They follow those of the bucket's .sourceignore.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub ignore: Option<String>,
    /// A Secret with the provider's credentials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// A Secret with ca.crt for a private authority, and tls.crt and tls.key for a client certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cert_secret_ref: Option<LocalRef>,
    /// A Secret with the address and credentials of a proxy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy_secret_ref: Option<LocalRef>,
    /// The ServiceAccount whose cloud identity is used.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// A service that issues temporary credentials. secretRef takes precedence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sts: Option<BucketSts>,
    /// From v1beta1 and v1beta2. Has no effect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access_from: Option<AccessFrom>,
}

impl BucketSpec {
    pub fn timeout(&self) -> time::Duration {
        self.timeout.unwrap_or(Duration::from_secs(60)).to_std()
    }
}

impl Spec for BucketSpec {
    const KIND: &'static ServedKind = &BUCKET;
    type Status = BucketStatus;

    fn unsupported(&self) -> Vec<String> {
        let ambient = |provider| self.provider == Some(provider) && self.secret_ref.is_none();
        set_fields(&[
            ("spec.serviceAccountName (workload identity)", self.service_account_name.is_some()),
            ("spec.provider: aws without spec.secretRef (workload identity)", ambient(BucketProvider::Aws)),
            ("spec.provider: gcp without spec.secretRef (workload identity)", ambient(BucketProvider::Gcp)),
        ])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BucketProvider {
    #[default]
    Generic,
    Aws,
    Gcp,
    Azure,
}

/// A Security Token Service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BucketSts {
    /// How to prove who we are.
    pub provider: StsProvider,
    /// The service's URL.
    #[schemars(pattern(r"^(http|https)://.*$"))]
    pub endpoint: String,
    /// A Secret with the username and password for ldap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// A Secret with ca.crt, tls.crt and tls.key for the service.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cert_secret_ref: Option<LocalRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StsProvider {
    Aws,
    Ldap,
}

/// The outcome of the latest fetch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BucketStatus {
    #[serde(flatten)]
    pub common: SourceStatus,
    /// The value of ignore that the artifact was made with.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub observed_ignore: Option<String>,
    /// Flux's address for the latest artifact. Never written.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}
