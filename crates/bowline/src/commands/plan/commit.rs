//! `bowline plan` without a cluster: the working tree against a commit.

use anyhow::{Result, anyhow};
use bowline_forecast::{Forecast, NoticeKind, Options, Revision, Root, Survey, compare};

use super::{Args, Subject};
use crate::globals::Globals;
use crate::output;
use crate::walk::{self, Walk};

const MOST_COMMITS_BACK: usize = 20;

pub(super) fn forecast(args: &Args, globals: &Globals) -> Result<(Subject, Forecast)> {
    let path = args.path.display().to_string();
    let walk = Walk::open(&args.path, Options { base: args.base.clone(), ..args.walk.options(globals)? })?;
    let reference = args.base.as_deref().or(walk.checkout.is_repository().then_some("HEAD"));
    let (older, working_tree) = revisions(&walk, reference)?;
    warn_of_base(args, &walk, older.as_ref());
    let base = match &older {
        Some(older) => walk.survey(older, None),
        None => walk.walker.survey(&Revision::empty(), &Root::Resources(Vec::new()), None),
    };
    let head = walk.survey_head(&working_tree, Some(&base))?;
    let mut forecast = match older.as_ref().and_then(|older| base_with_history(&walk, older, &base, &head)) {
        Some(base) => compare(&base, &walk.survey(&working_tree, Some(&base))),
        None => compare(&base, &head),
    };
    // The process is about to end, which frees them sooner.
    std::mem::forget((walk, base, head));
    // With nothing to compare with, no change is to blame.
    let blamed = forecast.notices.iter_mut().filter(|notice| older.is_none() && notice.kind == NoticeKind::Breaks);
    blamed.for_each(|notice| notice.kind = NoticeKind::Broken);
    let commit = older.as_ref().and_then(Revision::commit).map(str::to_owned);
    Ok((Subject { path, is_live: false, base: reference.map(|reference| (reference.to_owned(), commit)) }, forecast))
}

/// The base and the working tree, read at the same time, since each mostly waits for `git`.
fn revisions(walk: &Walk, reference: Option<&str>) -> Result<(Option<Revision>, Revision)> {
    std::thread::scope(|scope| {
        let working_tree = scope.spawn(|| walk.working_tree());
        let older = reference.map(|it| walk.checkout.at(it)).transpose().map_err(walk::explain)?;
        Ok((older, working_tree.join().map_err(|_| anyhow!("reading the working tree has crashed"))??))
    })
}

fn warn_of_base(args: &Args, walk: &Walk, older: Option<&Revision>) {
    match (&args.base, older) {
        (_, None) => {
            let path = args.path.display();
            output::warning(format_args!("{path} is not under Git's control, so all of it is shown as new"));
        }
        (Some(base), Some(older)) if let Some(count @ 1..) = walk.checkout.commits_missing_from_head(older) => {
            let commits = output::count(count, "commit");
            output::warning(format_args!(
                "{base} has {commits} that HEAD lacks, which the plan shows as undone; merge it first"
            ));
        }
        _ => {}
    }
}

/// A unit that is broken at the base has what it last rendered, so a change that mends it is compared with that.
fn base_with_history(walk: &Walk, older: &Revision, base: &Survey, head: &Survey) -> Option<Survey> {
    let wanted: Vec<_> = base.units_in_need_of_history(head).collect();
    let commit = older.commit().filter(|_| !wanted.is_empty())?;
    let ancestors = (1..=MOST_COMMITS_BACK).map_while(|back| walk.checkout.at(&format!("{commit}~{back}")).ok());
    let is_sound = |survey: &Survey| wanted.iter().all(|id| survey.units.get(id).is_none_or(|it| it.outcome.is_ok()));
    let sound = ancestors.map(|revision| walk.survey(&revision, None)).find(is_sound)?;
    Some(walk.survey(older, Some(&sound)))
}
