//! Which units may make requests now, or render.
//!
//! A thousand passes at once would each crawl, hold a render in memory meanwhile, and keep a repair waiting behind
//! them all. So a few run at a time, the pressing ones first. A pass that is refused ends, and is made again.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use bowline_plan::UnitId;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::hub::Hub;

const SEATS: usize = 8;
/// After this long a pass makes room for another if the API server has some to spare, as when it waits for a hook.
const SHORT_TURN: Duration = Duration::from_millis(250);
/// After this long it does so in any case, so that huge units cannot starve the rest.
const LONG_TURN: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(50);

/// Why a unit wants a turn, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    /// Something has happened in the cluster.
    Repair,
    /// The unit wants something else than it has deployed.
    Change,
    /// It is likely to find everything in order.
    Routine,
}

impl Need {
    /// A handicap and not a rank, so that every need is served in the end.
    fn handicap(self) -> Duration {
        Duration::from_secs(120) * self as u32
    }
}

type Place = (Instant, u64);

/// What bears on a queue from outside.
#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    /// What the turns share out has nothing to spare.
    is_congested: bool,
    /// Changes are still being looked for, which routine work would slow down.
    defers_routine: bool,
}

impl Load {
    pub(crate) fn on_requests(hub: &Hub) -> Self {
        Self { is_congested: hub.engine.cluster().is_busy(), defers_routine: hub.render_turns.has_pressing_backlog() }
    }

    pub(crate) fn on_renders(hub: &Hub) -> Self {
        Self { is_congested: hub.engine.is_busy_rendering(), defers_routine: false }
    }

    fn admits(self, place: Instant, now: Instant) -> bool {
        !self.defers_routine || is_pressing(place, now)
    }
}

/// Routine work is so too, once it has waited long enough.
fn is_pressing(place: Instant, now: Instant) -> bool {
    place <= now + Need::Change.handicap()
}

#[derive(Default)]
struct Queue {
    waiting: BTreeMap<Place, UnitId>,
    places: HashMap<UnitId, Place>,
    /// With the time at which each turn began.
    seated: HashMap<UnitId, Instant>,
    arrivals: u64,
}

impl Queue {
    fn take(&mut self, unit: &UnitId, need: Need, load: Load, now: Instant) -> bool {
        if self.waiting.is_empty() && self.free_seats(load, now) > 0 && load.admits(now + need.handicap(), now) {
            self.seated.insert(unit.clone(), now);
        }
        if self.seated.contains_key(unit) {
            return true;
        }
        self.arrivals += 1;
        let place = (now + need.handicap(), self.arrivals);
        let place = self.leave(unit).map_or(place, |earlier| earlier.min(place));
        self.places.insert(unit.clone(), place);
        self.waiting.insert(place, unit.clone());
        false
    }

    fn leave(&mut self, unit: &UnitId) -> Option<Place> {
        self.seated.remove(unit);
        self.places.remove(unit).inspect(|place| drop(self.waiting.remove(place)))
    }

    /// Returns the units whose turn it is now.
    fn call(&mut self, load: Load, now: Instant) -> Vec<UnitId> {
        let free = self.free_seats(load, now);
        let next = || self.waiting.first_entry().filter(|first| load.admits(first.key().0, now)).map(|it| it.remove());
        let called: Vec<_> = std::iter::from_fn(next).take(free).collect();
        for unit in &called {
            self.places.remove(unit);
            self.seated.insert(unit.clone(), now);
        }
        called
    }

    fn free_seats(&self, load: Load, now: Instant) -> usize {
        let turn = if load.is_congested { LONG_TURN } else { SHORT_TURN };
        SEATS.saturating_sub(self.seated.values().filter(|since| now < **since + turn).count())
    }
}

pub(crate) struct Turns {
    queue: Mutex<Queue>,
    bell: Notify,
    load: fn(&Hub) -> Load,
}

impl Turns {
    pub(crate) fn new(load: fn(&Hub) -> Load) -> Self {
        Self { queue: Mutex::default(), bell: Notify::new(), load }
    }

    /// If it is not the unit's turn, it is woken when it is.
    pub(crate) fn take(&self, hub: &Hub, unit: &UnitId, need: Need) -> bool {
        let load = (self.load)(hub);
        let is_seated = self.queue.lock().take(unit, need, load, Instant::now());
        if !is_seated {
            self.bell.notify_one();
        }
        is_seated
    }

    pub(crate) fn end(&self, unit: &UnitId) {
        let queue = &mut *self.queue.lock();
        queue.leave(unit);
        if !queue.waiting.is_empty() {
            self.bell.notify_one();
        }
    }

    pub(crate) fn has_backlog(&self) -> bool {
        !self.queue.lock().waiting.is_empty()
    }

    fn has_pressing_backlog(&self) -> bool {
        self.queue.lock().waiting.first_key_value().is_some_and(|((place, _), _)| is_pressing(*place, Instant::now()))
    }

    pub(crate) async fn keep_calling(&self, hub: &Arc<Hub>) {
        loop {
            let load = (self.load)(hub);
            let called = self.queue.lock().call(load, Instant::now());
            called.iter().for_each(|id| hub.call(id));
            tokio::select! {
                () = self.bell.notified() => {}
                () = tokio::time::sleep(TICK), if self.has_backlog() => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDLE: Load = Load { is_congested: false, defers_routine: false };
    const BUSY: Load = Load { is_congested: true, ..IDLE };

    fn unit(name: impl ToString) -> UnitId {
        UnitId::new("", "Unit", "", name.to_string())
    }

    fn full(now: Instant) -> Queue {
        let mut queue = Queue::default();
        assert!((0..SEATS).all(|index| queue.take(&unit(index), Need::Change, IDLE, now)));
        queue
    }

    #[test]
    fn pressing_needs_go_first_unless_another_has_waited_long() {
        let began = Instant::now();
        let (mut queue, later) = (full(began), began + Duration::from_secs(300));
        assert!(!queue.take(&unit("old"), Need::Routine, IDLE, began));
        for (name, need) in [("idle", Need::Routine), ("promoted", Need::Routine), ("edited", Need::Repair)] {
            assert!(!queue.take(&unit(name), need, IDLE, later));
        }
        assert!(!queue.take(&unit("promoted"), Need::Change, IDLE, later));
        assert!(!queue.take(&unit("edited"), Need::Routine, IDLE, later));
        assert_eq!(queue.call(IDLE, later), ["old", "edited", "promoted", "idle"].map(unit));
        assert!(queue.take(&unit("idle"), Need::Routine, IDLE, later));
    }

    #[test]
    fn a_unit_that_waits_or_is_huge_makes_room() {
        let began = Instant::now();
        let mut queue = full(began);
        assert!(["a", "b"].iter().all(|name| !queue.take(&unit(name), Need::Change, IDLE, began)));
        queue.leave(&unit(0));
        assert_eq!(queue.call(IDLE, began), [unit("a")]);
        assert_eq!(queue.call(BUSY, began + SHORT_TURN), []);
        assert_eq!(queue.call(IDLE, began + SHORT_TURN), [unit("b")]);

        let mut queue = full(began);
        assert!(!queue.take(&unit("a"), Need::Change, BUSY, began));
        assert_eq!(queue.call(BUSY, began + LONG_TURN), [unit("a")]);
    }

    #[test]
    fn routine_work_waits_for_the_search_for_changes_but_not_for_ever() {
        let (mut queue, began, searching) = (Queue::default(), Instant::now(), Load { defers_routine: true, ..IDLE });
        assert!(!queue.take(&unit("idle"), Need::Routine, searching, began));
        assert!(!queue.take(&unit("changed"), Need::Change, searching, began));
        assert_eq!(queue.call(searching, began), [unit("changed")]);
        assert_eq!(queue.call(searching, began + Need::Change.handicap()), [unit("idle")]);
    }
}
