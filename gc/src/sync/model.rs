//! Shuttle's locks, behind the part of `parking_lot`'s interface that the stop protocol uses.

use std::ops::{Deref, DerefMut};

pub(crate) struct Mutex<T>(shuttle::sync::Mutex<T>);

pub(crate) struct Guard<'a, T> {
    mutex: &'a Mutex<T>,
    held: Option<shuttle::sync::MutexGuard<'a, T>>,
}

#[derive(Default)]
pub(crate) struct Condvar(shuttle::sync::Condvar);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Mutex<T> {
        Mutex(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> Guard<'_, T> {
        Guard { mutex: self, held: self.0.lock().ok() }
    }
}

impl<T> Guard<'_, T> {
    pub fn unlocked(guard: &mut Self, work: impl FnOnce()) {
        guard.held = None;
        work();
        *guard = guard.mutex.lock();
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.held.as_ref().unwrap()
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.held.as_mut().unwrap()
    }
}

impl Condvar {
    pub fn wait<T>(&self, guard: &mut Guard<'_, T>) {
        guard.held = self.0.wait(guard.held.take().unwrap()).ok();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}
