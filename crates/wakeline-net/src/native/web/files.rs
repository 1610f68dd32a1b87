//! Reads a page's files into memory when the host starts, so that no request can name a path on disk, and a rebuild
//! cannot change the page under a running server.

use std::{collections::BTreeMap, fs, io, path::Path};

use bytes::Bytes;
use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use crate::error::Error;

const MAX_FILES: usize = 256;
const MAX_BYTES: u64 = 256 << 20;
pub(super) const INDEX: &str = "index.html";

#[derive(Clone)]
pub(super) struct File {
    pub(super) bytes: Bytes,
    pub(super) media_type: &'static str,
    pub(super) etag: String,
}

#[derive(Clone)]
pub(super) struct Files(BTreeMap<String, File>);

impl Files {
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        read(folder).map(Self).map_err(|cause| Error::File { path: folder.into(), cause })
    }

    pub(super) fn get(&self, name: &str) -> Option<&File> {
        self.0.get(name)
    }
}

fn read(folder: &Path) -> io::Result<BTreeMap<String, File>> {
    let mut files = BTreeMap::new();
    let mut total = 0;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (Ok(name), metadata) = (entry.file_name().into_string(), entry.metadata()?) else {
            continue;
        };
        if name.starts_with('.') || !metadata.is_file() {
            continue;
        }
        total += metadata.len();
        if files.len() == MAX_FILES || total > MAX_BYTES {
            return Err(io::Error::other("a page may have 256 files and 256 MiB"));
        }
        let bytes = Bytes::from(fs::read(entry.path())?);
        let media_type = media_type(&name);
        let etag = format!("\"{}\"", HEXLOWER.encode(&Sha256::digest(&bytes)[..16]));
        files.insert(name, File { bytes, media_type, etag });
    }
    if !files.contains_key(INDEX) {
        return Err(io::Error::other("it has no index.html"));
    }
    Ok(files)
}

fn media_type(name: &str) -> &'static str {
    mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream")
}
