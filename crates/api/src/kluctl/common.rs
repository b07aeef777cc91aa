//! The fields that both groups have.

use std::borrow::Cow;
use std::ops::Not;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::decode::{non_empty, set_fields};
use crate::schema::AnyJson;
use crate::{DecryptionProvider, Duration, DurationError, LocalRef, SecretKeyRef};

/// What to deploy, when and as whom.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommonSpec {
    /// The time between two looks at the source.
    pub interval: Duration,
    /// The time until a failed deploy runs its hooks again; by default the interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_interval: Option<Duration>,
    /// The time after which unchanged objects are deployed again. By default never, and in flux.kluctl.io the interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy_interval: Option<Period>,
    /// The time after which the result of validation is renewed though it has not changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validate_interval: Option<Period>,
    /// The time allowed for each wait; by default deployInterval, or else the interval, and never under 30s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Stops all runs that are not requested by an annotation.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
    /// The target's name in .kluctl.yaml.
    #[schemars(length(min = 1, max = 63))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The name that templates see as target.name.
    #[schemars(length(min = 1, max = 63))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub target_name_override: Option<String>,
    /// Replaces the target's context. The cluster's is called default.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The project's arguments, which override the target's.
    #[schemars(with = "Option<AnyJson>", extend("type" = "object"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Map<String, Value>>,
    /// What images.get_image returns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<FixedImage>,
    /// Only the items with one of these tags are deployed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include_tags: Vec<String>,
    /// The items with one of these tags are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude_tags: Vec<String>,
    /// Only the items in these folders are deployed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include_deployment_dirs: Vec<String>,
    /// The items in these folders are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude_deployment_dirs: Vec<String>,
    /// How much of each object is written. Only full-deploy is implemented.
    #[serde(default)]
    pub deploy_mode: DeployMode,
    /// Whether to report what a deploy would do, and change nothing.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub dry_run: bool,
    /// Whether to go on without waiting for hooks and for readiness.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub no_wait: bool,
    /// Whether to take the fields that other managers own.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub force_apply: bool,
    /// Whether to replace an object that cannot be patched.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub replace_on_error: bool,
    /// Whether to delete and create an object that cannot be replaced either.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub force_replace_on_error: bool,
    /// Whether the first error ends the deploy.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub abort_on_error: bool,
    /// Whether the objects must be ready for this resource to be.
    #[schemars(extend("default" = true))]
    #[serde(default = "yes")]
    pub validate: bool,
    /// Whether to delete objects that have left the project.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub prune: bool,
    /// Whether deleting this resource deletes its objects.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub delete: bool,
    /// How to decrypt encrypted files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decryption: Option<Decryption>,
    /// Secrets for chart repositories, each naming its repository in the key url.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub helm_credentials: Vec<SecretHolder>,
    /// The ServiceAccount, in this namespace, whose rights are used.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// Another cluster to deploy to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kube_config: Option<KubeConfig>,
}

pub(super) fn yes() -> bool {
    true
}

impl CommonSpec {
    pub(super) fn unsupported(&self) -> Vec<String> {
        let needs_cloud_identity = |it: &Decryption| it.service_account.is_some() && it.secret_ref.is_none();
        set_fields(&[
            ("spec.deployMode poke-images", self.deploy_mode == DeployMode::PokeImages),
            ("spec.decryption.serviceAccount", self.decryption.as_ref().is_some_and(needs_cloud_identity)),
        ])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DeployMode {
    #[default]
    FullDeploy,
    PokeImages,
}

/// A duration, or with `None`, the word `never`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Period(pub Option<Duration>);

const NEVER: &str = "never";

impl TryFrom<String> for Period {
    type Error = DurationError;

    fn try_from(text: String) -> Result<Self, DurationError> {
        (text != NEVER).then(|| text.parse()).transpose().map(Self)
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.0.map_or_else(|| NEVER.to_owned(), Self::from)
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": r"^(([0-9]+(\.[0-9]+)?(ms|s|m|h))+|never)$" })
    }
}

/// The result for one image. The other fields narrow where it applies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FixedImage {
    /// The name that the project asks for.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// A pattern for that name.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub image_regex: Option<String>,
    /// The image to use.
    pub result_image: String,
    /// The object's namespace.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<ImageOwner>,
    /// The workload, as Kind/name.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub deployment: Option<String>,
    /// The container's name.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// Tags that the item must have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deploy_tags: Vec<String>,
    /// The item's folder.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub deployment_dir: Option<String>,
    /// Has no effect: Kluctl writes it when it lists images.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub deployed_image: Option<String>,
    /// Has no effect: Kluctl wrote it when it listed images.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub registry_image: Option<String>,
    /// Has no effect: Kluctl wrote it when it listed images.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub version_filter: Option<String>,
}

/// The object that uses an image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImageOwner {
    /// Its group.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Its version.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Its kind.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its namespace.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

/// The means of decryption.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decryption {
    /// The format of the encrypted files.
    pub provider: DecryptionProvider,
    /// The Secret that holds the keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// The ServiceAccount whose cloud identity may use a key service.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub service_account: Option<String>,
}

/// A reference to a Secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretHolder {
    /// The Secret.
    pub secret_ref: LocalRef,
}

/// Access to another cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KubeConfig {
    /// A Secret that holds a kubeconfig.
    pub secret_ref: SecretKeyRef,
}
