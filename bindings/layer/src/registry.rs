//! What the layer remembers of Vulkan's objects, from their creation to their destruction.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use ash::vk::Handle;

pub struct Registry<T>(RwLock<BTreeMap<u64, Arc<T>>>);

impl<T> Registry<T> {
    pub const fn new() -> Registry<T> {
        Registry(RwLock::new(BTreeMap::new()))
    }

    pub fn insert(&self, key: u64, value: T) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(key, value.into());
    }

    pub fn get(&self, key: u64) -> Option<Arc<T>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned()
    }

    /// To be called before the object is destroyed, since another thread may then get its handle.
    pub fn remove(&self, key: u64) -> Option<Arc<T>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner).remove(&key)
    }
}

/// A dispatchable object starts with a pointer of the loader's, which an instance shares with its physical devices.
pub unsafe fn dispatch_key(object: impl Handle) -> u64 {
    unsafe { (object.as_raw() as usize as *const usize).as_ref() }.map_or(0, |&table| table as u64)
}
