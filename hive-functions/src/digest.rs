//! Hashes, checksums and encryption.

use std::sync::Arc;

use aes::cipher::consts::U16;
use aes::cipher::{BlockDecrypt, BlockEncrypt, BlockSizeUser, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block};
use arrow::array::Int32Array;
use hive_serde::hash::{HashVersion, hash_columns_in};
use hive_serde::{HiveType, Result};
use itertools::Itertools;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::bind::{BYTES, Call, INT};
use crate::string::Octets;
use crate::{Function, TypedExpr};

const BLOCK_BYTES: usize = 16;

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::scalar("hash", "GenericUDFHash", |call| bucket_hash(call, HashVersion::V1))
        .doc("hash(a, b, ...)", "The hash by which Hive 2 chose buckets.")
        .example("hash('pier', 4)", "106663006"),
    Function::scalar("murmur_hash", "GenericUDFMurmurHash", |call| bucket_hash(call, HashVersion::V2))
        .doc("murmur_hash(a, b, ...)", "The hash by which Hive 3 and 4 choose buckets.")
        .example("murmur_hash('pier', 4)", "1487471637"),
    Function::scalar("crc32", "UDFCrc32", |call| call.map(Octets, |bytes| i64::from(crc32fast::hash(bytes))))
        .doc("crc32(value)", "The CRC-32 checksum of a string or binary value.")
        .example("crc32('pier')", "2885419229"),
    Function::scalar("md5", "UDFMd5", |call| call.map(Octets, hex_digest::<md5::Md5>))
        .doc("md5(value)", "The MD5 digest of a string or binary value, in base 16.")
        .example("md5('pier')", "c72e2158c941635b8ab6c33abcadf6da"),
    Function::scalar("sha1", "UDFSha1", |call| call.map(Octets, hex_digest::<sha1::Sha1>))
        .also(&["sha"])
        .doc("sha1(value)", "The SHA-1 digest of a string or binary value, in base 16.")
        .example("sha1('pier')", "dd6f68210b117c4dc26ec1f124066a9380a75187"),
    Function::scalar("sha2", "GenericUDFSha2", |call| {
        call.map((Octets, INT), |(bytes, bits)| match bits {
            1 => Some(hex_digest::<sha1::Sha1>(bytes)),
            224 => Some(hex_digest::<Sha224>(bytes)),
            0 | 256 => Some(hex_digest::<Sha256>(bytes)),
            384 => Some(hex_digest::<Sha384>(bytes)),
            512 => Some(hex_digest::<Sha512>(bytes)),
            _ => None,
        })
    })
    .doc("sha2(value, bits)", "The SHA-2 digest of 224, 256, 384 or 512 bits, in base 16. 0 stands for 256.")
    .example("sha2('pier', 224)", "403da68dab0316abe23d4ae20062dd794ef590eac06dace92b6bec0e"),
    Function::scalar("aes_encrypt", "GenericUDFAesEncrypt", |call| {
        call.map_bytes((Octets, Octets), |(plain, key), out| match key.len() {
            16 => encrypt::<Aes128>(plain, key, out),
            24 => encrypt::<Aes192>(plain, key, out),
            _ => encrypt::<Aes256>(plain, key, out),
        })
    })
    .doc(
        "aes_encrypt(value, key)",
        "The value encrypted by AES in ECB mode, with PKCS #5 padding. NULL unless the key has 16, 24 or 32 bytes.",
    )
    .example("base64(aes_encrypt('pier', '0123456789abcdef'))", "urdM+79MWu92zEFsDqysXA=="),
    Function::scalar("aes_decrypt", "GenericUDFAesDecrypt", |call| {
        call.expect(0, |ty| *ty == HiveType::Binary, "binary")?;
        call.map_bytes((BYTES, Octets), |(secret, key), out| match key.len() {
            16 => decrypt::<Aes128>(secret, key, out),
            24 => decrypt::<Aes192>(secret, key, out),
            _ => decrypt::<Aes256>(secret, key, out),
        })
    })
    .doc("aes_decrypt(bytes, key)", "The bytes that aes_encrypt was given, or NULL if the key does not fit.")
    .example("decode(aes_decrypt(aes_encrypt('pier', '0123456789abcdef'), '0123456789abcdef'), 'UTF-8')", "pier"),
];

pub(crate) fn hex_digest<D: Digest>(bytes: &[u8]) -> String {
    hex::encode(D::digest(bytes))
}

fn bucket_hash(call: Call<'_>, version: HashVersion) -> Result<TypedExpr> {
    if call.args.is_empty() {
        return Ok(TypedExpr::int(0));
    }
    let (types, zone) = (call.args.iter().map(|arg| arg.ty.clone()).collect_vec(), call.context.machine_zone);
    call.kernel(call.args.to_vec(), HiveType::Int, move |inputs| {
        let columns = inputs.arrays()?.into_iter().zip(types.iter().cloned()).collect_vec();
        Ok(Arc::new(Int32Array::from(hash_columns_in(zone, version, &columns)?)))
    })
}

fn blocks(bytes: &mut [u8]) -> impl Iterator<Item = &mut Block> {
    bytes.as_chunks_mut::<BLOCK_BYTES>().0.iter_mut().map(Into::into)
}

fn encrypt<C>(plain: &[u8], key: &[u8], out: &mut Vec<u8>) -> Option<()>
where
    C: KeyInit + BlockEncrypt + BlockSizeUser<BlockSize = U16>,
{
    let (cipher, padding) = (C::new_from_slice(key).ok()?, BLOCK_BYTES - plain.len() % BLOCK_BYTES);
    out.extend(plain);
    out.resize(plain.len() + padding, padding as u8);
    blocks(out).for_each(|block| cipher.encrypt_block(block));
    Some(())
}

fn decrypt<C>(secret: &[u8], key: &[u8], out: &mut Vec<u8>) -> Option<()>
where
    C: KeyInit + BlockDecrypt + BlockSizeUser<BlockSize = U16>,
{
    let cipher = C::new_from_slice(key).ok().filter(|_| secret.len().is_multiple_of(BLOCK_BYTES))?;
    out.extend(secret);
    blocks(out).for_each(|block| cipher.decrypt_block(block));
    let Some(&padding) = out.last() else { return Some(()) };
    let length = out.len().checked_sub(padding.into()).filter(|_| (1..=BLOCK_BYTES).contains(&padding.into()))?;
    out.drain(length..).all(|byte| byte == padding).then_some(())
}
