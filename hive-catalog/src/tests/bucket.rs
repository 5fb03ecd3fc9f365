//! An object store in memory that lists as S3 does, and asks a hook before each request.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use hive_serde::Properties;
use object_store::list::{PaginatedListOptions, PaginatedListResult, PaginatedListStore};
use object_store::memory::InMemory;
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::*;
use parking_lot::Mutex;

use super::lab::TestFiles;
use crate::Location;
use crate::storage::objects::{Bucket, Markers, Objects};
use crate::storage::{FileSystem, Mounts};

pub const PAGE: usize = 10;
pub const PART_BYTES: u64 = 1000;
pub const LARGEST_COPY: u64 = 5000;

/// The buckets, by their names. A location's scheme chooses the kind of marker.
#[derive(Debug, Clone, Default)]
pub struct Cloud(Arc<Mutex<BTreeMap<String, Arc<InMemory>>>>);

impl Cloud {
    pub fn bucket(&self, location: &Location) -> Arc<InMemory> {
        self.0.lock().entry(location.authority().to_owned()).or_default().clone()
    }

    /// As a process reaches it, whose requests `gate` may fail.
    pub fn mounts(&self, gate: Arc<TestFiles>) -> Arc<dyn FileSystem> {
        let cloud = self.clone();
        let connect = move |root: &Location, _: &Properties| {
            let store = Gated { objects: cloud.bucket(root), gate: gate.clone(), parts: Mutex::default() };
            let mut bucket = Bucket::new(store, root.authority(), "memory".to_owned());
            (bucket.part_bytes, bucket.largest_copy, bucket.settling_time) = (PART_BYTES, LARGEST_COPY, Duration::ZERO);
            bucket.markers = if root.scheme() == "abfs" { Markers::Attribute } else { Markers::Slash };
            Ok(Arc::new(Objects(Arc::new(bucket))) as Arc<dyn FileSystem>)
        };
        Mounts::with_connector(&Properties::new(), Box::new(connect))
    }
}

#[derive(Debug)]
struct Gated {
    objects: Arc<InMemory>,
    gate: Arc<TestFiles>,
    parts: Mutex<Vec<Bytes>>,
}

fn refusal(reason: &str) -> Error {
    Error::Generic { store: "memory", source: reason.into() }
}

fn admit(gate: &TestFiles) -> Result<()> {
    gate.local().map(drop).map_err(|_| refusal("the request failed"))
}

impl std::fmt::Display for Gated {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.objects.fmt(f)
    }
}

#[async_trait]
impl ObjectStore for Gated {
    async fn put_opts(&self, key: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        admit(&self.gate)?;
        self.objects.put_opts(key, payload, options).await
    }

    async fn get_opts(&self, key: &Path, options: GetOptions) -> Result<GetResult> {
        admit(&self.gate)?;
        self.objects.get_opts(key, options).await
    }

    /// Asks for each key, since a bulk deletion can stop part way.
    fn delete_stream(&self, keys: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let gate = self.gate.clone();
        self.objects.delete_stream(keys.map(move |key| admit(&gate).and(key)).boxed())
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        admit(&self.gate)?;
        if self.objects.head(from).await?.size > LARGEST_COPY {
            return Err(refusal("the source is too large"));
        }
        self.objects.copy_opts(from, to, options).await
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        unreachable!("parts are sent one by one")
    }

    fn list(&self, _: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        unreachable!("listings are asked for by the page")
    }

    async fn list_with_delimiter(&self, _: Option<&Path>) -> Result<ListResult> {
        unreachable!("listings are asked for by the page")
    }
}

#[async_trait]
impl PaginatedListStore for Gated {
    async fn list_paginated(&self, prefix: Option<&str>, options: PaginatedListOptions) -> Result<PaginatedListResult> {
        admit(&self.gate)?;
        let (prefix, all) = (prefix.unwrap_or_default(), self.objects.list(None).try_collect::<Vec<_>>().await?);
        let mut entries = BTreeMap::new();
        for object in all.into_iter().filter(|object| object.location.as_ref().starts_with(prefix)) {
            let key = object.location.to_string();
            match key[prefix.len()..].find('/') {
                Some(slash) => entries.insert(key[..=prefix.len() + slash].to_owned(), None),
                None => entries.insert(key, Some(object)),
            };
        }
        let mut rest = entries.into_iter().filter(|(key, _)| Some(key) > options.page_token.as_ref()).peekable();
        let (mut result, mut last) = (ListResult { common_prefixes: Vec::new(), objects: Vec::new() }, None);
        for (key, object) in rest.by_ref().take(options.max_keys.unwrap_or(PAGE)) {
            let location = Path::parse(last.insert(key))?;
            match object {
                Some(object) => result.objects.push(ObjectMeta { location, ..object }),
                None => result.common_prefixes.push(location),
            }
        }
        Ok(PaginatedListResult { result, page_token: rest.peek().and(last) })
    }
}

#[async_trait]
impl MultipartStore for Gated {
    async fn create_multipart(&self, _: &Path) -> Result<MultipartId> {
        admit(&self.gate).map(|()| String::new())
    }

    async fn put_part(&self, _: &Path, _: &MultipartId, _: usize, data: PutPayload) -> Result<PartId> {
        admit(&self.gate)?;
        let mut parts = self.parts.lock();
        parts.push(data.into());
        Ok(PartId { content_id: (parts.len() - 1).to_string() })
    }

    async fn complete_multipart(&self, key: &Path, _: &MultipartId, parts: Vec<PartId>) -> Result<PutResult> {
        let payload = parts.iter().map(|part| self.parts.lock()[part.content_id.parse::<usize>().unwrap()].clone());
        self.put(key, PutPayload::from_iter(payload)).await
    }

    async fn abort_multipart(&self, _: &Path, _: &MultipartId) -> Result<()> {
        admit(&self.gate)
    }
}
