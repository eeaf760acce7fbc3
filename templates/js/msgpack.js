/* Reading MessagePack. Records come as mosaic stores them, which spares a render from encoding them all again. */

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

/**
 * Decode one value. As in JSON, a number that is not finite becomes null. Extension types are refused.
 * @param {ArrayBuffer} buffer
 * @returns {unknown}
 */
export function fromMessagePack(buffer) {
  const view = new DataView(buffer);
  let end = 0;
  /** @type {(bytes: number) => number} Step over some bytes, and return where they begin. */
  const take = (bytes) => {
    end += bytes;
    return end - bytes;
  };
  const uint8 = () => view.getUint8(take(1));
  const uint16 = () => view.getUint16(take(2));
  const uint32 = () => view.getUint32(take(4));
  /** @type {(length: number) => Uint8Array} */
  const bytes = (length) => new Uint8Array(buffer, take(length), length);
  /** @type {(length: number) => string} */
  const text = (length) => UTF8.decode(bytes(length));
  /** @type {(length: number) => unknown[]} */
  const array = (length) => Array.from({ length }, value);
  /** @type {(length: number) => object} */
  const map = (length) => Object.fromEntries(Array.from({ length }, () => array(2)));
  /** @type {(number: number) => number | null} */
  const finite = (number) => (Number.isFinite(number) ? number : null);
  /** @type {Map<number, () => unknown>} */
  const byTag = new Map(
    /** @type {[number, () => unknown][]} */ ([
      [0xc0, () => null],
      [0xc2, () => false],
      [0xc3, () => true],
      [0xc4, () => bytes(uint8())],
      [0xc5, () => bytes(uint16())],
      [0xc6, () => bytes(uint32())],
      [0xca, () => finite(view.getFloat32(take(4)))],
      [0xcb, () => finite(view.getFloat64(take(8)))],
      [0xcc, uint8],
      [0xcd, uint16],
      [0xce, uint32],
      [0xcf, () => Number(view.getBigUint64(take(8)))],
      [0xd0, () => view.getInt8(take(1))],
      [0xd1, () => view.getInt16(take(2))],
      [0xd2, () => view.getInt32(take(4))],
      [0xd3, () => Number(view.getBigInt64(take(8)))],
      [0xd9, () => text(uint8())],
      [0xda, () => text(uint16())],
      [0xdb, () => text(uint32())],
      [0xdc, () => array(uint16())],
      [0xdd, () => array(uint32())],
      [0xde, () => map(uint16())],
      [0xdf, () => map(uint32())],
    ]),
  );

  /** @returns {unknown} */
  function value() {
    const tag = uint8();
    if (tag < 0x80) return tag;
    if (tag < 0x90) return map(tag - 0x80);
    if (tag < 0xa0) return array(tag - 0x90);
    if (tag < 0xc0) return text(tag - 0xa0);
    if (tag >= 0xe0) return tag - 0x100;
    const read = byTag.get(tag);
    if (!read) throw new Error(`a record has the unknown type 0x${tag.toString(16)}`);
    return read();
  }
  return value();
}
