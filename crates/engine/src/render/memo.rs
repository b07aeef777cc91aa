//! Work on a render thread that yields something other than a unit's objects.

use std::collections::HashMap;
use std::sync::Arc;

use bowline_cluster::{Cluster, Scope};
use bowline_manifest::{Diagnostic, Digest, GroupKind, Host, Object, Tree};
use bowline_plan::Redactor;
use bowline_plan::registry::Sightings;

use super::{Memo, RenderRequest, evidence, identify, on_render_thread};
use crate::Unit;

pub struct Computed<T> {
    pub value: Result<T, Diagnostic>,
    pub secrets: Redactor,
    /// As in a [`super::Render`].
    pub inputs: Digest,
    pub sightings: Sightings,
}

impl<T: Send + 'static> Memo<Computed<T>> {
    /// The last result, unless something that it read has changed.
    pub async fn compute(
        &mut self,
        unit: &Unit,
        request: RenderRequest,
        work: impl FnOnce(&dyn Host) -> Result<T, Diagnostic> + Send + 'static,
    ) -> Arc<Computed<T>> {
        if let Some(computed) = self.recall(unit, &request, |computed| computed.value.is_ok()) {
            return computed;
        }
        let (value, mut reads) = on_render_thread(unit, request.tree.clone(), work).await;
        let (inputs, sightings) = evidence(&request, &reads, value.is_err());
        let computed = Arc::new(Computed { value, secrets: std::mem::take(&mut reads.secrets), inputs, sightings });
        self.keep(unit, &request, reads, computed)
    }
}

impl Unit {
    pub async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Host) -> Result<T, Diagnostic> + Send + 'static,
    ) -> Computed<T> {
        let (value, reads) = on_render_thread(self, Arc::<Tree>::default(), work).await;
        Computed {
            value,
            inputs: Digest::of_parts(reads.digests()),
            sightings: Sightings::default(),
            secrets: reads.secrets,
        }
    }

    /// Whether each kind of these objects has namespaces. One that neither the cluster nor they define is left out.
    pub async fn namespaced_kinds<'a>(
        &self,
        objects: impl Iterator<Item = &'a Object>,
    ) -> Result<HashMap<GroupKind, bool>, Diagnostic> {
        let cluster = self.target().map_err(|error| Diagnostic::new(error.to_string()))?;
        namespaced_kinds(cluster, objects.collect()).await
    }
}

/// As `Unit::namespaced_kinds`, for a caller that has no unit.
pub async fn namespaced_kinds(
    cluster: &Cluster,
    objects: Vec<&Object>,
) -> Result<HashMap<GroupKind, bool>, Diagnostic> {
    let scopes = identify::scopes(cluster, objects).await?;
    Ok(scopes.into_iter().filter_map(|(kind, scope)| Some((kind, scope? == Scope::Namespaced))).collect())
}
