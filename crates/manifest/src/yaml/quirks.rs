//! Where the Go parsers and YAML 1.2 disagree about syntax.

use std::ops::Range;

use granit_parser::{ErrorKind, ScanError};

/// A change to the text after which a YAML 1.2 parser reads it as the Go parsers read the original. Lines keep their
/// numbers.
pub(super) struct Rewrite {
    pub(super) range: Range<usize>,
    pub(super) text: String,
}

/// Where an error is. The parser puts one about a tab in a bare scalar at the scalar's start, lines before the tab.
pub(super) fn error_offset(error: &ScanError, text: &str) -> Option<usize> {
    let at = error.marker().byte_offset()?;
    if !matches!(error.kind(), ErrorKind::TabInPlainScalar) {
        return Some(at);
    }
    let mut line_starts = text.get(at..)?.match_indices('\n').map(|(newline, _)| at + newline + 1);
    line_starts.find(|&start| text[start..].trim_start_matches(' ').starts_with('\t'))
}

impl Rewrite {
    /// For an error at byte `at` that the Go parsers do not make.
    pub(super) fn for_error(kind: &ErrorKind, text: &str, at: usize, in_flow: bool) -> Option<Self> {
        let (before, after) = text.split_at_checked(at)?;
        let (range, text) = match kind {
            ErrorKind::CommentNotSeparated if after.starts_with('#') => (at..at, " ".into()),
            ErrorKind::PlainScalarStartsWithDashFlowIndicator if after.starts_with('-') => (at..at + 1, "'-'".into()),
            ErrorKind::UnknownQuotedScalarEscape => {
                let mut bytes = after.bytes().zip(at..);
                let backslash = loop {
                    let (_, offset) = bytes.find(|&(byte, _)| byte == b'\\')?;
                    if bytes.next()?.0 == b'\'' {
                        break offset;
                    }
                };
                (backslash..backslash + 1, String::new())
            }
            ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation | ErrorKind::TabInPlainScalar if in_flow => {
                let start = before.rfind('\n').map_or(0, |newline| newline + 1);
                let indent = &text[start..text.len() - text[start..].trim_start_matches([' ', '\t']).len()];
                (start..start + indent.len(), indent.contains('\t').then(|| indent.replace('\t', " "))?)
            }
            _ => return None,
        };
        Some(Self { range, text })
    }

    /// Inside brackets, a colon with no space after it belongs to the bare scalar before it, as in `[http:, x]`.
    pub(super) fn for_flow_scalar(text: &str, scalar: Range<usize>) -> Option<Self> {
        text.get(scalar.end..)?.strip_prefix(':')?.strip_prefix([',', ']', '}'])?;
        let quoted = format!("'{}:'", text.get(scalar.clone())?.replace('\'', "''"));
        Some(Self { range: scalar.start..scalar.end + 1, text: quoted })
    }
}

/// The offset of a tab that the Go parsers refuse in the text between two values outside brackets: one that starts a
/// line, or follows a dash. They let some through after a comment, so the search ends at the first.
pub(super) fn refused_tab(gap: &str) -> Option<usize> {
    let gap = gap.split('#').next().unwrap_or(gap);
    let refused = |&at: &usize| {
        gap[..at].ends_with('\n')
            || gap[..at].trim_end_matches(' ').strip_suffix('-').is_some_and(|before| before.ends_with([' ', '\n']))
    };
    gap.match_indices('\t').map(|(at, _)| at).find(refused)
}
