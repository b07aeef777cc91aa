//! Reading and writing single objects.

use bowline_manifest::{GroupKind, Object, ObjectId};
use bowline_plan::Propagation;
use http::Method;
use serde_json::{Value, json};

use crate::discovery::escape;
use crate::query::typed;
use crate::transport::Call;
use crate::{Cluster, Error, Refusal, Resource};

/// Who writes, and whether for real.
#[derive(Clone, Copy, Debug)]
pub struct Write<'a> {
    manager: &'a str,
    dry_run: bool,
}

impl<'a> Write<'a> {
    pub fn by(manager: &'a str) -> Self {
        Self { manager, dry_run: false }
    }

    #[must_use]
    pub fn dry_run(self) -> Self {
        Self { dry_run: true, ..self }
    }

    fn parameters(self) -> String {
        format!("fieldManager={}{}", escape(self.manager), if self.dry_run { "&dryRun=All" } else { "" })
    }
}

#[derive(Clone, Debug)]
pub enum Patch {
    /// RFC 7386. A `metadata.resourceVersion` in it is a precondition.
    Merge(Value),
    /// RFC 6902.
    Json(Value),
    /// RFC 6902, on the `status` subresource.
    Status(Value),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Deletion {
    /// The server confirmed that the object no longer exists.
    Gone,
    /// The server accepted the request, and finalizers or a grace period may still keep the object.
    Accepted,
}

impl Cluster {
    /// Reads an object at its kind's preferred version. `None` only when the server says that it does not exist.
    pub async fn get(&self, id: &ObjectId) -> Result<Option<Object>, Error> {
        self.get_as(None, id).await
    }

    pub async fn get_as<'a>(
        &self,
        version: impl Into<Option<&'a str>>,
        id: &ObjectId,
    ) -> Result<Option<Object>, Error> {
        match self.object_call(id, version.into(), |resource| Ok(Call::get(resource.object_path(id)?))).await {
            Err(error) if is_missing_object(&error) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Forced server-side apply. `metadata.uid` and `metadata.resourceVersion` in the object are preconditions.
    pub async fn apply(&self, object: &Object, write: Write<'_>) -> Result<Object, Error> {
        let id = object.id();
        self.object_call(&id, Some(object.version()), |resource| {
            let path = format!("{}?force=true&{}", resource.object_path(&id)?, write.parameters());
            Ok(Call::new(Method::PATCH, path).body("application/apply-patch+yaml", object.json()))
        })
        .await
    }

    /// Fails with a conflict when the object exists.
    pub async fn create(&self, object: &Object, write: Write<'_>) -> Result<Object, Error> {
        self.object_call(&object.id(), Some(object.version()), |resource| {
            let collection = resource.collection_path(Some(object.namespace()));
            let path = format!("{collection}?fieldValidation=Strict&{}", write.parameters());
            Ok(Call::new(Method::POST, path).body("application/json", object.json()))
        })
        .await
    }

    /// Replaces the object if it is still at the `resourceVersion` that `object` states.
    pub async fn replace(&self, object: &Object, write: Write<'_>) -> Result<Object, Error> {
        let id = object.id();
        self.object_call(&id, Some(object.version()), |resource| {
            let path = format!("{}?{}", resource.object_path(&id)?, write.parameters());
            Ok(Call::new(Method::PUT, path).body("application/json", object.json()))
        })
        .await
    }

    /// Patches the object through the API version at which `target` was read.
    pub async fn patch(&self, target: &Object, patch: &Patch, write: Write<'_>) -> Result<Object, Error> {
        let (subresource, media_type, body) = match patch {
            Patch::Merge(body) => ("", "application/merge-patch+json", body),
            Patch::Json(body) => ("", "application/json-patch+json", body),
            Patch::Status(body) => ("/status", "application/json-patch+json", body),
        };
        let id = target.id();
        self.object_call(&id, Some(target.version()), |resource| {
            let path = format!("{}{subresource}?{}", resource.object_path(&id)?, write.parameters());
            Ok(Call::new(Method::PATCH, path).body(media_type, body))
        })
        .await
    }

    /// Deletes the object that was read as `live`, and never a later one of the same name. Dependents follow.
    pub async fn delete(&self, live: &Object) -> Result<Deletion, Error> {
        self.delete_if(live, json!({"uid": live.uid()}), Propagation::Background).await
    }

    /// As `delete`, and fails with a conflict if anything about the object has changed since it was read.
    pub async fn delete_unchanged(&self, live: &Object, propagation: Propagation) -> Result<Deletion, Error> {
        self.delete_if(live, json!({"uid": live.uid(), "resourceVersion": live.resource_version()}), propagation).await
    }

    async fn delete_if(
        &self,
        live: &Object,
        preconditions: Value,
        propagation: Propagation,
    ) -> Result<Deletion, Error> {
        let id = live.id();
        let options = json!({"propagationPolicy": propagation, "preconditions": preconditions});
        let call = |resource: &Resource| {
            Ok(Call::new(Method::DELETE, resource.object_path(&id)?).body("application/json", &options))
        };
        match self.call(&id.group_kind(), Some(live.version()), call).await {
            Ok((_, answer)) if answer["kind"] == "Status" && answer["status"] == "Success" => Ok(Deletion::Gone),
            Ok(_) => Ok(Deletion::Accepted),
            Err(error) if is_missing_object(&error) => Ok(Deletion::Gone),
            Err(error) => Err(error),
        }
    }

    async fn object_call(
        &self,
        id: &ObjectId,
        version: Option<&str>,
        call: impl Fn(&Resource) -> Result<Call, Error>,
    ) -> Result<Object, Error> {
        let (resource, json) = self.call(&id.group_kind(), version, call).await?;
        typed(&resource, json)
    }

    /// Sends a call to a kind's route. A route that has gone means that discovery is stale: it is read again, once.
    pub(crate) async fn call(
        &self,
        kind: &GroupKind,
        version: Option<&str>,
        call: impl Fn(&Resource) -> Result<Call, Error>,
    ) -> Result<(Resource, Value), Error> {
        let attempt = || async {
            let resource = self.resource(kind, version).await?;
            let json = self.transport.json(&call(&resource)?).await?;
            Ok::<_, Error>((resource, json))
        };
        match attempt().await {
            Err(error) if error.refusal().is_some_and(Refusal::is_missing_route) => {
                self.discovery.forget(&kind.group);
                attempt().await
            }
            answer => answer,
        }
    }
}

fn is_missing_object(error: &Error) -> bool {
    error.refusal().is_some_and(Refusal::is_missing_object)
}
