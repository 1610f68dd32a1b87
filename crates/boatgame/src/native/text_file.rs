//! Reads and writes the files that people also edit by hand.

use std::{fs, io, path::Path};

/// The most that such a file may hold.
const MAX_BYTES: u64 = 1 << 20;

/// Windows' editors and shells write UTF-8 with a mark at its start, or UTF-16.
pub fn read(path: &Path) -> io::Result<String> {
    if fs::metadata(path)?.len() > MAX_BYTES {
        return Err(io::Error::other("it is over 1 MiB"));
    }
    let bytes = fs::read(path)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(io::Error::other("it is not text in UTF-8; save it as that"));
    }
    Ok(text.into())
}

/// The file changes whole or not at all.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut file, text.as_bytes())?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

#[test]
fn text_reads_the_same_in_each_encoding_that_has_a_mark() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "name = \"Zoë\"\r\n";
    let marked = format!("\u{feff}{text}");
    let read_as = |bytes: Vec<u8>| fs::write(&file, bytes).and_then(|()| read(file.path())).ok();
    let wide = [u16::to_le_bytes, u16::to_be_bytes]
        .map(|unit| marked.encode_utf16().flat_map(unit).collect());
    for bytes in [text.into(), marked.clone().into()].into_iter().chain(wide) {
        assert_eq!(read_as(bytes).as_deref(), Some(text));
    }
    assert_eq!([read_as(b"Zo\xeb".into()), read_as(b"Z\0o\0".into())], [None, None]);
}
