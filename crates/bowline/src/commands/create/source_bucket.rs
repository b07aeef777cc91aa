//! `bowline create source bucket`

use anyhow::ensure;
use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_api::{BucketProvider, BucketSpec, Duration, LocalRef};
use clap::builder::NonEmptyStringValueParser;

use super::Draft;
use crate::flags::Misuse;
use crate::kinds::BUCKETS;
use crate::operands::{One, object_name};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    resource: One,
    /// The bucket's name, or the container's on Azure
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    bucket_name: String,
    /// The server: HOST[:PORT], or the storage account's URL on Azure
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    endpoint: String,
    /// The kind of store: generic, aws, gcp or azure
    #[arg(long, default_value = "generic", value_parser = |text: &str| serde_json::from_value::<BucketProvider>(text.into()))]
    provider: BucketProvider,
    /// The bucket's region [default: the server is asked]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    region: Option<String>,
    /// Speak plain HTTP
    #[arg(long)]
    insecure: bool,
    /// The access key for S3
    #[arg(long, value_name = "KEY", requires = "secret_key", value_parser = NonEmptyStringValueParser::new())]
    access_key: Option<String>,
    /// The secret key for S3
    #[arg(long, value_name = "KEY", requires = "access_key", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    secret_key: Option<String>,
    /// An existing Secret with the credentials
    #[arg(long, value_name = "NAME", value_parser = object_name, conflicts_with_all = ["access_key", "secret_key"])]
    secret_ref: Option<String>,
    /// An existing Secret with the address and credentials of a proxy
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    proxy_secret_ref: Option<String>,
    /// Patterns, as in .gitignore, of objects to leave out
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    ignore_paths: Vec<String>,
}

impl Args {
    pub(super) fn draft(&self, interval: Duration, timeout: Option<Duration>) -> anyhow::Result<Draft> {
        let keys = [("accesskey", &self.access_key), ("secretkey", &self.secret_key)];
        let credentials =
            keys.into_iter().filter_map(|(key, value)| Some((key, BASE64_STANDARD.encode(value.as_ref()?))));
        ensure!(
            self.access_key.is_none() || matches!(self.provider, BucketProvider::Generic | BucketProvider::Aws),
            Misuse("--access-key is for S3; put the credentials in a Secret and name it with --secret-ref".into())
        );
        let own_secret = self.access_key.as_ref().map(|_| format!("bucket-{}", self.resource.name));
        let spec = BucketSpec {
            bucket_name: self.bucket_name.clone(),
            endpoint: self.endpoint.clone(),
            interval,
            timeout: super::fetch_timeout(timeout)?,
            provider: Some(self.provider),
            region: self.region.clone(),
            insecure: self.insecure,
            ignore: (!self.ignore_paths.is_empty()).then(|| self.ignore_paths.join("\n")),
            secret_ref: self.secret_ref.clone().or(own_secret).map(|name| LocalRef { name }),
            proxy_secret_ref: self.proxy_secret_ref.clone().map(|name| LocalRef { name }),
            ..BucketSpec::default()
        };
        Ok(Draft { credentials: credentials.collect(), ..Draft::new(&BUCKETS, &self.resource.name, &spec)? })
    }
}
