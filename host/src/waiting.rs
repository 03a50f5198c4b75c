//! How threads and tasks wait for one engine.
//!
//! One waiter at a time, the leader, sleeps on the interrupt, and only it acknowledges. The others sleep until it has
//! polled. Where tasks or a backlog need a waiter and no thread is one, the driver's own thread, the poller, waits.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::queue::{Pending, Queue};
use crate::sync::lock;
use crate::{Error, Transport, TransportError, Wake};

/// A card that has gone raises no interrupt, so the leader polls this often.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How long memory gets to complete the outstanding bursts after an abort.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Shared {
    pub transport: Arc<dyn Transport>,
    state: Mutex<State>,
    polled: Condvar,
    poller_is_needed: Condvar,
}

pub(crate) struct State {
    queue: Queue,
    has_leader: bool,
    followers: usize,
    tasks: Vec<Waker>,
    /// How often the transport has seen the engine hang.
    pub hangs: u64,
    poller: Option<JoinHandle<()>>,
    poller_is_asleep: bool,
    is_closed: bool,
}

type Locked<'a> = MutexGuard<'a, State>;

impl Deref for State {
    type Target = Queue;

    fn deref(&self) -> &Queue {
        &self.queue
    }
}

impl DerefMut for State {
    fn deref_mut(&mut self) -> &mut Queue {
        &mut self.queue
    }
}

impl State {
    /// The error that says where the oldest job stands.
    pub fn timeout_error(&self, hangs: bool) -> Error {
        match self.engine.position() {
            Ok((stage, tile, tiles)) if hangs => Error::Hang { stage, tile, tiles },
            Ok((stage, tile, tiles)) => Error::Timeout { stage, tile, tiles },
            Err(error) => error,
        }
    }
}

impl Shared {
    pub fn new(transport: Arc<dyn Transport>) -> Result<Self, Error> {
        let state = State {
            queue: Queue::new(transport.clone())?,
            has_leader: false,
            followers: 0,
            tasks: Vec::new(),
            hangs: 0,
            poller: None,
            poller_is_asleep: false,
            is_closed: false,
        };
        let shared = Self { transport, state: state.into(), polled: Condvar::new(), poller_is_needed: Condvar::new() };
        shared.wait_until_stopped()?;
        Ok(shared)
    }

    pub fn queue(&self) -> Locked<'_> {
        lock(&self.state)
    }

    /// Returns the count of hangs so far.
    pub fn submit(self: &Arc<Self>, job: Pending) -> Result<u64, Error> {
        let mut state = self.queue();
        if let Err(error) = state.submit(job) {
            self.notify(state);
            return Err(error);
        }
        if self.needs_poller(&state) {
            // Without one, the backlog is fed whenever somebody waits.
            self.wake_poller(&mut state).ok();
        }
        Ok(state.hangs)
    }

    /// Has `task` woken once the engine has been polled again.
    pub fn wake_later(self: &Arc<Self>, state: &mut State, task: &Waker) -> Result<(), Error> {
        if !state.tasks.iter().any(|known| known.will_wake(task)) {
            state.tasks.push(task.clone());
        }
        self.wake_poller(state)
    }

    /// Waits until `check` returns something, which after a poll is never too late.
    pub fn wait_for<R>(&self, timeout: Duration, check: impl Fn(&Queue) -> Option<R>) -> Result<R, Error> {
        let (start, mut state) = (Instant::now(), self.queue());
        let (hangs, mut is_overdue) = (state.hangs, false);
        loop {
            if let Some(result) = check(&state) {
                return Ok(result);
            }
            state.failure.clone().map_or(Ok(()), Err)?;
            if is_overdue || state.hangs != hangs {
                return Err(state.timeout_error(state.hangs != hangs));
            }
            let left = timeout.saturating_sub(start.elapsed());
            (state, is_overdue) = (self.wait_once(state, left), left.is_zero());
        }
    }

    /// Returns once the engine has been polled or `timeout` has passed. With no time, it polls.
    pub fn wait_once<'a>(&'a self, mut state: Locked<'a>, timeout: Duration) -> Locked<'a> {
        if !state.has_leader {
            state.has_leader = true;
            drop(state);
            // A simulator reports its own hangs, and a look at it would make its cycles depend on the wall clock.
            let wake = self.transport.wait(if self.transport.runs_unattended() {
                timeout.min(POLL_INTERVAL)
            } else {
                timeout
            });
            state = self.queue();
            state.has_leader = false;
            state.hangs += u64::from(matches!(wake, Ok(Wake::Hang)));
            // A failure is kept in the queue.
            state.guarded(|queue| wake.map_err(Error::from).and_then(|_| queue.engine.acknowledge())).ok();
        } else if !timeout.is_zero() {
            state.followers += 1;
            state = self.polled.wait_timeout(state, timeout).unwrap_or_else(PoisonError::into_inner).0;
            state.followers -= 1;
            return state;
        }
        state.poll().ok();
        self.notify(state);
        self.queue()
    }

    /// A task may run, or be dropped, inside its waker, so those are called without the lock.
    fn notify(&self, mut state: Locked) {
        let (tasks, has_followers) = (std::mem::take(&mut state.tasks), state.followers > 0);
        drop(state);
        if has_followers {
            self.polled.notify_all();
        }
        tasks.into_iter().for_each(Waker::wake);
    }

    pub fn abort(&self) -> Result<(), Error> {
        self.queue().guarded(|queue| queue.engine.abort())?;
        self.wait_until_stopped()
    }

    fn wait_until_stopped(&self) -> Result<(), Error> {
        let mut state = self.queue();
        state.poll().ok();
        self.notify(state);
        match self.wait_for(DRAIN_TIMEOUT, |queue| (!queue.engine.is_stopping()).then_some(())) {
            Err(Error::Timeout { .. } | Error::Hang { .. }) => Err(Error::CannotStop),
            stopped => stopped,
        }
    }

    /// Aborts what is left, and ends the poller.
    pub fn close(&self) {
        let has_jobs = !self.queue().is_empty();
        if has_jobs && let Err(error) = self.abort() {
            self.queue().abandon(&error);
        }
        let mut state = self.queue();
        state.is_closed = true;
        let poller = state.poller.take().filter(|poller| poller.thread().id() != thread::current().id());
        self.notify(state);
        self.poller_is_needed.notify_one();
        poller.map(JoinHandle::join);
    }

    fn needs_poller(&self, state: &State) -> bool {
        (state.has_backlog() && self.transport.runs_unattended()) || (!state.tasks.is_empty() && !state.is_empty())
    }

    fn wake_poller(self: &Arc<Self>, state: &mut State) -> Result<(), Error> {
        if state.poller.is_none() {
            let shared = self.clone();
            let thread = thread::Builder::new().name("tilewright".into()).spawn(move || shared.run_poller());
            state.poller = Some(thread.map_err(TransportError::from)?);
        } else if std::mem::take(&mut state.poller_is_asleep) {
            self.poller_is_needed.notify_one();
        }
        Ok(())
    }

    fn run_poller(&self) {
        let mut state = self.queue();
        while !state.is_closed {
            state = if self.needs_poller(&state) {
                self.wait_once(state, POLL_INTERVAL)
            } else {
                state.poller_is_asleep = true;
                self.poller_is_needed.wait(state).unwrap_or_else(PoisonError::into_inner)
            };
        }
    }
}
