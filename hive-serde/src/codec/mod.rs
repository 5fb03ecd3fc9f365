//! The built-in SerDes.
//!
//! Each one decodes a column at a time. It cuts the records into cells (the bytes of one value),
//! for the projected columns only, and a tight loop turns a column of cells into an array. A nested
//! column is cut again, into columns of its parts.

pub(crate) mod charset;
pub(crate) mod columnar;
pub(crate) mod csv;
pub mod json;
pub(crate) mod lazy_binary;
pub(crate) mod lazy_simple;
mod misfits;
pub(crate) mod regex;
mod timestamps;
pub(crate) mod xml;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

/// Hive writes Base64 without padding, and reads it with or without.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_encode_padding(false)
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
