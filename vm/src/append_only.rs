//! A list that grows while other threads, and signal handlers, read it as a slice.

use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::{mem, slice};

use parking_lot::Mutex;

/// When it outgrows a buffer it is cloned to one of twice the size, and the old one is kept for its readers.
pub struct AppendOnly<T> {
    items: AtomicPtr<T>,
    length: AtomicUsize,
    /// The buffer in use, and those before it.
    buffers: Mutex<(Vec<T>, Vec<Vec<T>>)>,
}

impl<T> Default for AppendOnly<T> {
    fn default() -> Self {
        AppendOnly { items: std::ptr::dangling_mut::<T>().into(), length: 0.into(), buffers: Mutex::default() }
    }
}

impl<T: Clone + Sync> AppendOnly<T> {
    pub fn append(&self, mut more: Vec<T>) {
        let (current, outgrown) = &mut *self.buffers.lock();
        if current.is_empty() {
            *current = more;
        } else {
            if current.capacity() - current.len() < more.len() {
                let mut larger = Vec::with_capacity(2 * current.len() + more.len());
                larger.extend_from_slice(current);
                outgrown.push(mem::replace(current, larger));
            }
            current.append(&mut more);
        }
        self.items.store(current.as_mut_ptr(), Release);
        self.length.store(current.len(), Release);
    }
}

impl<T: Sync> Deref for AppendOnly<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let length = self.length.load(Acquire);
        // SAFETY: a buffer is published before its length, so this one has that many items. They are never moved, changed
        // or dropped before `self` is.
        unsafe { slice::from_raw_parts(self.items.load(Acquire), length) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_outlives_the_growth_of_its_list() {
        let list = AppendOnly::default();
        let slices = Vec::from_iter((0..100).map(|number| {
            list.append(vec![number.to_string(); number % 3]);
            &list[..]
        }));
        assert_eq!(list.len(), 99);
        assert!(slices.iter().all(|slice| list.starts_with(slice)));
    }
}
