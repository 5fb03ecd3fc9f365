//! The requests that an object store serves.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::{StreamExt, TryFutureExt, stream};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::multipart::MultipartStore;
use object_store::path::Path;
use object_store::{Attribute, Attributes, GetOptions, ListResult, ObjectMeta, ObjectStore, ObjectStoreExt};

use super::failure::explain;
use crate::storage::network::{Patience, SETTLING_TIME, file_id};

const FOLDER_ATTRIBUTE: &str = "hdi_isfolder";

pub(crate) trait Store: ObjectStore + PaginatedListStore + MultipartStore {}

impl<T: ObjectStore + PaginatedListStore + MultipartStore> Store for T {}

/// The empty object that stands for an empty directory, as Hadoop's connector for the store makes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Markers {
    /// Its key is the directory's and a slash.
    Slash,
    /// It has the directory's own key, and an attribute.
    Attribute,
}

pub(crate) struct Bucket {
    pub(super) store: Box<dyn Store>,
    name: String,
    pub markers: Markers,
    pub(super) patience: Patience,
    /// Never shown, even if the service quotes one.
    pub(super) secrets: Vec<String>,
    pub part_bytes: u64,
    /// The largest object that the service copies by itself.
    pub largest_copy: u64,
    pub settling_time: Duration,
}

impl Bucket {
    pub fn new(store: impl Store, name: &str, address: String) -> Self {
        Self {
            store: Box::new(store),
            name: name.to_owned(),
            markers: Markers::Slash,
            patience: Patience::new(address),
            secrets: Vec::new(),
            part_bytes: 16 << 20,
            largest_copy: u64::MAX,
            settling_time: SETTLING_TIME,
        }
    }

    pub(super) async fn request<T, F>(&self, bytes: u64, send: impl Fn() -> F) -> io::Result<T>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        let explained = || send().map_err(|error| explain(&error, &self.patience.address, &self.secrets));
        self.patience.repeating(bytes, explained).await
    }

    /// Listings and reads quote a tag differently.
    pub(super) fn id_of(&self, object: &ObjectMeta) -> u64 {
        let tag = object.e_tag.as_deref().map(|tag| tag.trim_start_matches("W/").trim_matches('"'));
        file_id((&self.name, object.location.as_ref(), tag, object.size))
    }

    /// The object, and whether it says that it is a directory.
    pub(super) async fn head(self: Arc<Self>, key: Path) -> io::Result<Option<(ObjectMeta, bool)>> {
        match self.request(0, || self.store.get_opts(&key, GetOptions::new().with_head(true))).await {
            Ok(found) => {
                let attribute = found.attributes.get(&Attribute::Metadata(FOLDER_ATTRIBUTE.into()));
                let is_folder = attribute.is_some_and(|value| value.eq_ignore_ascii_case("true"));
                Ok(Some((found.meta, is_folder)))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// What lies just below `key`: all of it, or at least as much as is `enough`.
    pub(super) async fn list(self: Arc<Self>, key: Path, enough: Option<usize>) -> io::Result<ListResult> {
        let prefix = (!key.is_root()).then(|| format!("{key}/"));
        let mut options = PaginatedListOptions { delimiter: Some("/".into()), max_keys: enough, ..Default::default() };
        let mut all = ListResult { common_prefixes: Vec::new(), objects: Vec::new() };
        loop {
            let page = self.request(0, || self.store.list_paginated(prefix.as_deref(), options.clone())).await?;
            all.common_prefixes.extend(page.result.common_prefixes);
            all.objects.extend(page.result.objects);
            options.page_token = page.page_token.filter(|token| !token.is_empty());
            let count = all.common_prefixes.len() + all.objects.len();
            if options.page_token.is_none() || enough.is_some_and(|enough| count >= enough) {
                return Ok(all);
            }
        }
    }

    /// Fails with `NotFound` unless the key still holds the version `id`.
    pub(super) async fn get(self: Arc<Self>, key: Path, id: u64, range: Range<u64>) -> io::Result<Bytes> {
        let get = || async {
            let found = self.store.get_opts(&key, GetOptions::new().with_range(Some(range.clone()))).await?;
            if self.id_of(&found.meta) == id { found.bytes().await.map(Some) } else { Ok(None) }
        };
        let replaced = || io::Error::new(ErrorKind::NotFound, "another program has replaced it");
        match self.request(range.end - range.start, get).await {
            Ok(bytes) => bytes.ok_or_else(replaced),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::TimedOut) => Err(error),
            // A range past the end of a shorter object is refused, in words that differ between services.
            Err(error) => match self.clone().head(key.clone()).await {
                Ok(Some((now, _))) if self.id_of(&now) != id => Err(replaced()),
                _ => Err(error),
            },
        }
    }

    pub(super) async fn put(self: Arc<Self>, key: Path, bytes: Bytes) -> io::Result<()> {
        self.request(bytes.len() as u64, || self.store.put(&key, bytes.clone().into())).await.map(drop)
    }

    pub(super) fn marker_of(&self, directory: Path) -> Path {
        match self.markers {
            // Only joining an empty name gives a key that ends with a slash.
            Markers::Slash => directory.join(""),
            Markers::Attribute => directory,
        }
    }

    pub(super) async fn mark(self: Arc<Self>, directory: Path) -> io::Result<()> {
        let (key, mut attributes) = (self.marker_of(directory), Attributes::new());
        if self.markers == Markers::Attribute {
            attributes.insert(Attribute::Metadata(FOLDER_ATTRIBUTE.into()), "true".into());
        }
        self.request(0, || self.store.put_opts(&key, Bytes::new().into(), attributes.clone().into())).await.map(drop)
    }

    pub(super) async fn copy(self: Arc<Self>, from: Path, to: Path, size: u64) -> io::Result<()> {
        self.request(size, || self.store.copy(&from, &to)).await?;
        // Azure may go on with a copy after it has answered. Until it is done, the copy is empty.
        let began = Instant::now();
        while self.markers == Markers::Attribute
            && self.clone().head(to.clone()).await?.is_none_or(|(copy, _)| copy.size != size)
        {
            if began.elapsed() > self.patience.deadline(size) {
                return Err(ErrorKind::TimedOut.into());
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        Ok(())
    }

    /// Passes over keys that hold nothing, and directories of Azure that are not empty.
    pub(super) async fn delete(self: Arc<Self>, keys: Vec<Path>) -> io::Result<()> {
        use object_store::Error::{AlreadyExists, NotFound};
        let delete = || async {
            let mut outcomes = self.store.delete_stream(stream::iter(keys.clone()).map(Ok).boxed());
            while let Some(outcome) = outcomes.next().await {
                match outcome {
                    Ok(_) | Err(NotFound { .. }) => {}
                    Err(AlreadyExists { source, .. }) if source.to_string().contains("DirectoryIsNotEmpty") => {}
                    Err(error) => return Err(error),
                }
            }
            Ok(())
        };
        // The time allowed grows with the keys as it does with bytes.
        self.request(keys.len() as u64 * (8 << 10), delete).await
    }
}
