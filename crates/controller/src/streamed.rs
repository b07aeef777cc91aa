//! A long text as the body of a response, sent while it is written so that it is never in memory whole.

use std::fmt;
use std::time::Duration;

use axum::body::Body;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{Instant, timeout_at};

const CHUNK_BYTES: usize = 64 << 10;
/// A client that reads slowly holds one of the few writers for no longer than this.
const TIME_LIMIT: Duration = Duration::from_secs(20);
static WRITERS: Semaphore = Semaphore::const_new(4);

pub(crate) struct Chunks {
    pending: String,
    /// An empty chunk ends the text.
    sender: mpsc::Sender<String>,
    deadline: Instant,
}

impl Chunks {
    fn flush(&mut self) -> fmt::Result {
        let sending = async { timeout_at(self.deadline, self.sender.send(std::mem::take(&mut self.pending))).await };
        Handle::current().block_on(sending).ok().and_then(Result::ok).ok_or(fmt::Error)
    }
}

impl fmt::Write for Chunks {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if !self.pending.is_empty() && self.pending.len() + text.len() > CHUNK_BYTES {
            self.flush()?;
        }
        self.pending.push_str(text);
        Ok(())
    }
}

/// `write` runs on a thread that may block. Should it fail, the response breaks off, and cannot pass for a shorter one.
pub(crate) async fn text(write: impl FnOnce(&mut Chunks) -> fmt::Result + Send + 'static) -> Body {
    let (permit, (sender, receiver)) = (WRITERS.acquire().await, mpsc::channel(1));
    let mut chunks = Chunks { pending: String::new(), sender, deadline: Instant::now() + TIME_LIMIT };
    tokio::task::spawn_blocking(move || {
        let _permit = permit;
        write(&mut chunks).and_then(|()| chunks.flush()).and_then(|()| chunks.flush())
    });
    Body::from_stream(futures::stream::try_unfold(receiver, async |mut receiver| {
        let chunk = receiver.recv().await.ok_or(fmt::Error)?;
        Ok::<_, fmt::Error>((!chunk.is_empty()).then_some((chunk, receiver)))
    }))
}

#[cfg(test)]
mod tests {
    use std::fmt::Write as _;

    use super::*;

    #[tokio::test]
    async fn a_text_arrives_whole_or_fails() {
        let line = "é".repeat(1000);
        for ending in [Ok(()), Err(fmt::Error)] {
            let own = line.clone();
            let body = text(move |body| (0..200).try_for_each(|_| body.write_str(&own)).and(ending)).await;
            let received = axum::body::to_bytes(body, usize::MAX).await.ok();
            assert_eq!(received, ending.ok().map(|()| line.repeat(200).into()));
        }
    }
}
