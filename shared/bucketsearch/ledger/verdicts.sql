-- confirm: A new ETag turned out to be the same bytes.
UPDATE objects SET sha256 = :sha256 WHERE id = :id;

-- settle: The verdict, which ends the lease.
UPDATE objects
SET status = :status, reason = :reason, content_id = :content_id, title = :title, language = :language,
    media_type = :media_type, type = :type, method = :method, basis = :basis, sha256 = :sha256,
    extracted_at = :extracted_at, partly_read = :partly_read, lease = NULL, lease_until = NULL, forced = false
WHERE id = :id;
