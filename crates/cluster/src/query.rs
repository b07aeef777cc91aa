//! Selecting and listing objects.

use std::fmt::Write as _;

use bowline_manifest::{GroupKind, Object, ObjectId};
use futures::{Stream, TryStreamExt as _, stream};
use serde_json::Value;

use crate::discovery::escape;
use crate::transport::Call;
use crate::{Cluster, Error, Resource};

/// A page is in memory whole, as trees, and after a restart every watch reads one at the same time.
const PAGE_SIZE: u32 = 100;

/// A set of objects of one kind, to list or to watch. It spans all namespaces unless one is given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub(crate) kind: GroupKind,
    pub(crate) version: Option<String>,
    namespace: Option<String>,
    labels: Option<String>,
    name: Option<String>,
    pub(crate) detail: Detail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Detail {
    Whole,
    Metadata,
}

impl Query {
    pub fn new(kind: GroupKind) -> Self {
        Self { kind, version: None, namespace: None, labels: None, name: None, detail: Detail::Whole }
    }

    /// The one object with this identity.
    pub fn object(id: &ObjectId) -> Self {
        Self { name: Some(id.name.clone()), ..Self::new(id.group_kind()).namespace(id.namespace.as_str()) }
    }

    #[must_use]
    pub fn version<'a>(mut self, version: impl Into<Option<&'a str>>) -> Self {
        self.version = version.into().map(str::to_owned);
        self
    }

    #[must_use]
    pub fn namespace<'a>(mut self, namespace: impl Into<Option<&'a str>>) -> Self {
        self.namespace = namespace.into().filter(|it| !it.is_empty()).map(str::to_owned);
        self
    }

    /// A label selector in kubectl's syntax.
    #[must_use]
    pub fn labels<'a>(mut self, selector: impl Into<Option<&'a str>>) -> Self {
        self.labels = selector.into().map(str::to_owned);
        self
    }

    /// Asks for each object's `metadata` alone.
    #[must_use]
    pub fn metadata_only(mut self) -> Self {
        self.detail = Detail::Metadata;
        self
    }

    pub(crate) fn path(&self, resource: &Resource, parameters: &str) -> String {
        let mut path = format!("{}?{parameters}", resource.collection_path(self.namespace.as_deref()));
        if let Some(labels) = &self.labels {
            let _ = write!(path, "&labelSelector={}", escape(labels));
        }
        if let Some(name) = &self.name {
            let _ = write!(path, "&fieldSelector={}", escape(&format!("metadata.name={name}")));
        }
        path
    }
}

pub(crate) struct Page {
    pub(crate) objects: Vec<Object>,
    pub(crate) resource_version: String,
    pub(crate) next: Option<String>,
}

impl Cluster {
    pub async fn list(&self, query: &Query) -> Result<Vec<Object>, Error> {
        self.pages(query).try_concat().await
    }

    /// As `list`, for a caller that need not hold all the objects at once.
    pub fn pages(&self, query: &Query) -> impl Stream<Item = Result<Vec<Object>, Error>> + Unpin {
        Box::pin(stream::try_unfold(Some(String::new()), move |token| async move {
            let Some(token) = token else { return Ok(None) };
            let page = self.page(query, Some(&token)).await?;
            Ok(Some((page.objects, page.next)))
        }))
    }

    /// From the server's cache, which may be behind. With an older etcd, any other listing reads every object of the
    /// kind in the namespace, whatever its selector.
    pub async fn list_cached(&self, query: &Query) -> Result<Vec<Object>, Error> {
        Ok(self.list_with(query, "resourceVersion=0").await?.objects)
    }

    pub(crate) async fn page(&self, query: &Query, token: Option<&str>) -> Result<Page, Error> {
        self.list_with(query, &format!("limit={PAGE_SIZE}&continue={}", escape(token.unwrap_or_default()))).await
    }

    async fn list_with(&self, query: &Query, parameters: &str) -> Result<Page, Error> {
        let accept = match query.detail {
            Detail::Whole => "application/json",
            Detail::Metadata => "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json",
        };
        let call = |resource: &Resource| Ok(Call::get(query.path(resource, parameters)).accept(accept));
        let (resource, mut list) = self.call(&query.kind, query.version.as_deref(), call).await?;
        let items = match list.get_mut("items").map(Value::take) {
            Some(Value::Array(items)) => items,
            Some(Value::Null) => Vec::new(),
            _ => return Err(Error::Malformed(format!("the list of {} has no items", query.kind))),
        };
        let metadata = |field| list["metadata"][field].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        Ok(Page {
            objects: items.into_iter().map(|item| typed(&resource, item)).collect::<Result<_, _>>()?,
            resource_version: metadata("resourceVersion").unwrap_or_default(),
            next: metadata("continue"),
        })
    }
}

/// List items and metadata-only answers do not state their own type.
pub(crate) fn typed(resource: &Resource, mut json: Value) -> Result<Object, Error> {
    if let Some(fields) = json.as_object_mut() {
        fields.insert("apiVersion".into(), resource.api_version().into());
        fields.insert("kind".into(), resource.kind.kind.as_str().into());
    }
    Object::new(json).map_err(|error| Error::Malformed(error.to_string()))
}
