//! Helm charts: found in repositories, or packaged from the files of another source.

mod dependencies;
mod draft;
mod index;
mod repository;

pub use self::dependencies::normal_repository_url;
pub use self::draft::{ChartDraft, PackagedChart};
pub use self::index::ChartIndex;
pub use self::repository::{ChartRepository, FoundChart};
