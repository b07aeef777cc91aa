//! How one resource's task is told that it has work. Any number of messages between two passes make one pass.

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub(crate) struct Mail {
    /// Something other than the resource itself has changed.
    pub(crate) is_woken: bool,
    /// A source of the same origin has found another revision. This is the round of the check that is called for.
    pub(crate) behind: Option<u32>,
    /// The stored ledger's newest version, or `Some(None)` if it was deleted.
    pub(crate) ledger: Option<Option<String>>,
}

#[derive(Default)]
pub(crate) struct Mailbox {
    /// With the token of the running pass, under one lock, so that a cancelled pass always has mail to follow it.
    state: Mutex<(Option<Mail>, CancellationToken)>,
    bell: Notify,
    /// Ends the task at once, because the resource is another shard's now.
    pub(crate) revoked: CancellationToken,
}

impl Mailbox {
    pub(crate) fn post(&self, write: impl FnOnce(&mut Mail)) {
        write(self.state.lock().0.get_or_insert_default());
        self.bell.notify_one();
    }

    pub(crate) fn wake(&self) {
        self.post(|mail| mail.is_woken = true);
    }

    /// Wakes the task, and ends any wait in its running pass, whose premises no longer hold.
    pub(crate) fn supersede(&self) {
        let (mail, interrupt) = &mut *self.state.lock();
        mail.get_or_insert_default().is_woken = true;
        interrupt.cancel();
        self.bell.notify_one();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.state.lock().0.is_none()
    }

    /// Waits for mail, or until `due`, which counts as being woken. Returns it with the token for the coming pass.
    pub(crate) async fn receive(&self, due: Option<Instant>) -> (Mail, CancellationToken) {
        let mail = async {
            while self.is_empty() {
                self.bell.notified().await;
            }
        };
        match due {
            Some(due) => drop(tokio::time::timeout_at(due, mail).await),
            None => mail.await,
        }
        let interrupt = CancellationToken::new();
        let mut mail = std::mem::replace(&mut *self.state.lock(), (None, interrupt.clone())).0.unwrap_or_default();
        mail.is_woken |= due.is_some_and(|due| due <= Instant::now());
        (mail, interrupt)
    }
}
