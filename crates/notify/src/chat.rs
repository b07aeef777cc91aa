//! Messages for chat services. Text from a cluster or a repository never becomes markup, a link or a mention.

use serde_json::{Value, json};

use crate::Notice;

/// At most `limit` UTF-16 units, which is how the strictest service counts.
fn cut(text: &str, limit: usize) -> String {
    if text.encode_utf16().count() <= limit {
        return text.to_owned();
    }
    let mut room = limit.saturating_sub(1);
    let fits = |c: &char| room.checked_sub(c.len_utf16()).map(|left| room = left).is_some();
    text.chars().take_while(fits).chain(['…']).collect()
}

fn facts(notice: &Notice, limit: usize) -> impl Iterator<Item = (&String, &String)> {
    notice.metadata.iter().filter(|(key, value)| !key.is_empty() && !value.is_empty()).take(limit)
}

pub(crate) fn slack(notice: &Notice, channel: Option<&str>, username: Option<&str>) -> Value {
    let escape = |text: &str, limit| cut(text, limit).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let fields = facts(notice, 20).map(|(key, value)| json!({"title": escape(key, 100), "value": escape(value, 500)}));
    let first_line = notice.message.lines().next().unwrap_or_default();
    let mut message = json!({
        "username": username.unwrap_or(notice.component),
        "attachments": [{
            "fallback": escape(&format!("{}: {first_line}", notice.title()), 300),
            "color": if notice.is_error() { "danger" } else { "good" },
            "author_name": notice.title(),
            "text": escape(&notice.message, 3000),
            "mrkdwn_in": [],
            "fields": fields.collect::<Vec<_>>(),
        }],
    });
    channel.into_iter().for_each(|channel| message["channel"] = channel.into());
    message
}

/// An embed may have 6,000 characters in all.
pub(crate) fn discord(notice: &Notice, username: Option<&str>) -> Value {
    let escape = |text: &str, limit| {
        let escaped = text.chars().flat_map(|c| r"\*_~`|>#-[]()<@".contains(c).then_some('\\').into_iter().chain([c]));
        cut(&escaped.collect::<String>(), limit)
    };
    let fields = facts(notice, 8).map(|(key, value)| json!({"name": escape(key, 60), "value": escape(value, 250)}));
    json!({
        "username": cut(username.unwrap_or(notice.component), 80),
        "allowed_mentions": {"parse": []},
        "embeds": [{
            "author": {"name": cut(&notice.title(), 256)},
            "description": escape(&notice.message, 3000),
            "color": if notice.is_error() { 0x00a3_0200 } else { 0x002e_b886 },
            "fields": fields.collect::<Vec<_>>(),
        }],
    })
}

/// An Adaptive Card, which both Workflows and the older connectors take. Unlike other elements, a TextRun has no Markdown.
pub(crate) fn teams(notice: &Notice) -> Value {
    let run = |text: String, weight: &str, color: &str| json!({"type": "TextRun", "text": text, "weight": weight, "color": color});
    let block = |runs: Vec<Value>| json!({"type": "RichTextBlock", "inlines": runs});
    let color = if notice.is_error() { "attention" } else { "default" };
    let mut body = vec![
        block(vec![run(notice.title(), "bolder", "default")]),
        block(vec![run(cut(&notice.message, 3000), "default", color)]),
    ];
    body.extend(facts(notice, 10).map(|(key, value)| {
        block(vec![
            run(format!("{}: ", cut(key, 100)), "bolder", "default"),
            run(cut(value, 300), "default", "default"),
        ])
    }));
    let card = json!({
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": body,
        "msteams": {"width": "Full"},
    });
    json!({"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}]})
}

/// With no `parse_mode`, the text is taken as it is. Within a `pre` entity, nothing becomes a mention either.
pub(crate) fn telegram(notice: &Notice, channel: &str) -> Value {
    let heading = format!("{} {}\n", if notice.is_error() { "🚨" } else { "✅" }, cut(&notice.title(), 300));
    let lines = facts(notice, 5).map(|(key, value)| format!("\n{}: {}", cut(key, 40), cut(value, 150)));
    let details = cut(&notice.message, 2500) + &lines.collect::<String>();
    let [offset, length] = [&heading, &details].map(|text| text.encode_utf16().count());
    let (chat, thread) = channel.split_once(':').unwrap_or((channel, ""));
    let mut message = json!({
        "chat_id": chat,
        "text": heading + &details,
        "entities": [{"type": "pre", "offset": offset, "length": length}],
        "link_preview_options": {"is_disabled": true},
    });
    thread.parse::<i64>().into_iter().for_each(|thread| message["message_thread_id"] = thread.into());
    message
}
