// Written by `quarrykit ids types`. Change the schema, not this file.

export interface PlateReaderIds {
  '@idsNamespace': 'common';
  '@idsType': 'plate-reader';
  '@idsVersion': 'v1.0.0';
  runs: Run[];
  datacubes: Datacube[];
}
export interface Run {
  user: string | null;
  test_name: string | null;
  test_run: string | null;
  /**
   * The field ID1.
   */
  plate_id: string | null;
  /**
   * Such as Absorbance or Fluorescence (FI).
   */
  mode: string | null;
  /**
   * ISO 8601, on the reader's clock. Null if the date could be read in two ways.
   */
  measured_at: string | null;
  /**
   * Every field of the header, as written.
   */
  fields: {
    name: string;
    value: string;
  }[];
  /**
   * Lines that are neither fields nor data.
   */
  notes: string[];
  /**
   * What is in each well, such as its sample.
   */
  well_labels: {
    well: string;
    name: string;
    value: string;
  }[];
}
export interface Datacube {
  /**
   * The block's title, such as Raw Data (450).
   */
  name: string;
  /**
   * The position of its run in runs.
   */
  run_index: number;
  /**
   * In a kinetic read, the seconds since the start.
   */
  time_s: number | null;
  /**
   * Where the read has a single wavelength.
   */
  wavelength_nm: number | null;
  /**
   * @minItems 1
   * @maxItems 1
   */
  measures: [
    {
      name: string;
      unit: string | null;
      /**
       * Null where a well is empty or has a mark.
       */
      value: (number | null)[][];
    },
  ];
  /**
   * Rows, then columns, both from 1: well C1 is at 3 and 1.
   *
   * @minItems 2
   * @maxItems 2
   */
  dimensions: [
    {
      name: string;
      unit: string | null;
      scale: number[];
    },
    {
      name: string;
      unit: string | null;
      scale: number[];
    },
  ];
  /**
   * Wells that have a word, such as overflow, in place of a number.
   */
  marks: {
    well: string;
    text: string;
  }[];
}
