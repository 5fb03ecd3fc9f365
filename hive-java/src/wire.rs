//! Requests and replies. Numbers are little-endian, and text and lists start with their length.

use std::path::PathBuf;

use hive_serde::{Column, Error, HiveType, Result};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Request(Vec<u8>);

impl Request {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn flag(&mut self, flag: bool) -> &mut Self {
        self.raw(&[flag.into()])
    }

    /// No request holds a number that does not fit, since one of over 2 GiB is never sent.
    pub fn number(&mut self, number: usize) -> &mut Self {
        self.raw(&(number as u32).to_le_bytes())
    }

    pub fn blob(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.number(bytes.as_ref().len()).raw(bytes.as_ref())
    }

    pub fn blobs(&mut self, blobs: &[impl AsRef<[u8]>]) -> &mut Self {
        blobs.iter().fold(self.number(blobs.len()), Self::blob)
    }

    pub fn paths(&mut self, paths: &[PathBuf]) -> &mut Self {
        self.blobs(&Vec::from_iter(paths.iter().map(|path| path.as_os_str().as_encoded_bytes())))
    }

    /// A name, and a list of named parts.
    pub fn hive_type(&mut self, ty: &HiveType) -> &mut Self {
        let (name, parts): (String, Vec<(&str, &HiveType)>) = match ty {
            HiveType::Array(element) => ("array".into(), vec![("", element)]),
            HiveType::Map(key, value) => ("map".into(), vec![("", key), ("", value)]),
            HiveType::Struct(fields) => ("struct".into(), fields.iter().map(|f| (f.name.as_str(), &f.ty)).collect()),
            HiveType::Union(alternatives) => ("union".into(), alternatives.iter().map(|ty| ("", ty)).collect()),
            primitive => (primitive.to_string(), Vec::new()),
        };
        self.blob(name).number(parts.len());
        parts.into_iter().fold(self, |request, (name, ty)| request.blob(name).hive_type(ty))
    }
}

pub(crate) struct Reply {
    bytes: Vec<u8>,
    position: usize,
}

impl Reply {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, position: 0 }
    }

    pub fn raw(&mut self, length: usize) -> Result<&[u8]> {
        let bytes = self.bytes[self.position..].get(..length).ok_or_else(garbled)?;
        self.position += length;
        Ok(bytes)
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.raw(1)?[0])
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.byte()? != 0)
    }

    pub fn number(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.raw(4)?.try_into().map_err(|_| garbled())?) as usize)
    }

    pub fn blob(&mut self) -> Result<&[u8]> {
        let length = self.number()?;
        self.raw(length)
    }

    pub fn string(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.blob()?).into_owned())
    }

    pub fn hive_type(&mut self) -> Result<HiveType> {
        let name = self.string()?;
        let parts = (0..self.number()?).map(|_| Ok(Column::new(self.string()?, self.hive_type()?)));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        Ok(match (name.as_str(), parts.as_slice()) {
            ("array", [element]) => HiveType::array(element.ty.clone()),
            ("map", [key, value]) => HiveType::map(key.ty.clone(), value.ty.clone()),
            ("struct", _) => HiveType::Struct(parts.into()),
            ("union", _) => HiveType::Union(parts.into_iter().map(|part| part.ty).collect()),
            _ => name.parse()?,
        })
    }
}

pub(crate) fn garbled() -> Error {
    Error::invalid("the JVM's reply makes no sense")
}
