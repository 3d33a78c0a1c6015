export interface S3Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** How to reach a bucket. What is left out comes from the AWS SDK's own variables and files. A folder needs none. */
export interface StoreOptions {
  /** The URL of an S3-compatible service, such as MinIO or R2. */
  readonly endpoint?: string;
  readonly region?: string;
  /** Keys, or a function that gives fresh ones when they expire. */
  readonly credentials?: S3Credentials | (() => Promise<S3Credentials>);
}
