//! The parts of precompiled rules that are decoded only when a run first needs them.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What each index of the bundled rules is in the program that they are linked into.
#[derive(Default)]
pub struct Links {
    pub sources: Vec<usize>,
    pub options: Vec<usize>,
    pub facts: Vec<usize>,
    pub helpers: Vec<usize>,
    pub functions: Vec<usize>,
}

pub trait Relocate {
    fn relocate(&mut self, links: &Links);
}

pub struct Lazy<T> {
    value: OnceLock<Box<T>>,
    encoded: &'static [u8],
    links: Option<Arc<Links>>,
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Lazy<T> {
        Lazy { value: Box::new(value).into(), encoded: &[], links: None }
    }
}

impl<T> Lazy<T> {
    pub fn link(&mut self, links: &Arc<Links>) {
        self.links = Some(links.clone());
    }
}

impl<T: DeserializeOwned + Relocate> Deref for Lazy<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.get_or_init(|| {
            let mut value: Box<T> = postcard::from_bytes(self.encoded).expect("this build has encoded it");
            self.links.iter().for_each(|links| value.relocate(links));
            value
        })
    }
}

impl<T: Serialize + DeserializeOwned + Relocate> Serialize for Lazy<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&postcard::to_allocvec(&**self).map_err(serde::ser::Error::custom)?)
    }
}

impl<T> Deserialize<'static> for Lazy<T> {
    fn deserialize<D: Deserializer<'static>>(deserializer: D) -> Result<Lazy<T>, D::Error> {
        Ok(Lazy { value: OnceLock::new(), encoded: Deserialize::deserialize(deserializer)?, links: None })
    }
}
